/*
 * What the fuzz targets share. A target is one file that defines fuzz(). It is linked with
 * libFuzzer by `make fuzz`, and with replay.c, which runs its kept inputs, by `make test`.
 */
#pragma once

#include "base/diagnostics.h"
#include "swarm/spec/snapshot.h"

/* `diagnostics` starts empty. Anything but a crash, a leak or a failed assertion is a pass. */
void fuzz(GBytes *input, Diagnostics *diagnostics);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input as a text file is read: NULL if it is not text. */
char *fuzz_text(GBytes *input, Diagnostics *diagnostics);

/* Puts the input in a file, alone in its directory, and returns its path. */
const char *fuzz_file(GBytes *input);

/* The path of a sample in tests/frozen. */
#define FROZEN(name) TESTS_DIRECTORY "/frozen/" name
