/* Durations, sizes and CPU counts, spelled as Docker spells them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)

#define NANO_CPUS INT64_C(1000000000)

/* "1m30s", "1.5h" or "0", into nanoseconds. */
bool duration_parse(const char *text, int64_t *nanoseconds);
char *duration_format(int64_t nanoseconds);

/* "64M", "1.5gb" or "512": every unit is a power of 1024, however it is spelled. */
bool size_parse(const char *text, int64_t *bytes);
char *size_format(int64_t bytes);

/* "0.25", into billionths of a CPU. */
bool cpus_parse(const char *text, int64_t *nano_cpus);
char *cpus_format(int64_t nano_cpus);

/* Nanoseconds on a clock that never jumps. */
int64_t clock_now(void);
