/*
 * The names of the images that berth builds. They are stored data: see docs/builds.md.
 *
 *   REPOSITORY:berth-HASH        the stem, and the first generation
 *   REPOSITORY:berth-HASH-2      after a forced build
 *   REPOSITORY:berth-HASH-arm64  one platform's part of the index
 */
#pragma once

#include <stdbool.h>

/* For images with no registry. DNS reserves ".invalid", so no one can answer for it. */
#define LOCAL_REGISTRY "berth.invalid"

/* In the repository of `image`, or if that is NULL, in the stack's local one. */
char *built_image_stem(const char *image, const char *stack, const char *hash);

char *built_image_name(const char *stem, unsigned generation);
char *built_image_part(const char *name, const char *platform);

/* The generation of `stem` that `reference` names, or 0. */
unsigned built_image_generation(const char *stem, const char *reference);

/* Its tag, which has the hash and the generation. */
const char *built_image_version(const char *name);

bool built_image_is_local(const char *reference);

/* Whether it is in that stack's local repository. */
bool built_image_is_of(const char *reference, const char *stack);
