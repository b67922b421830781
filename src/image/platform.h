/* The platforms of images, such as "linux/arm/v7", and the many names of each CPU. */
#pragma once

#include "base/error.h"
#include "base/json.h"

typedef struct {
    const char *name;            /* as images spell it */
    const char *const *machines; /* as `uname -m` spells it, the most usual first */
    const char *const *aliases;  /* other names that users write */
    const char *const *runs_on;  /* the architectures to list, to match every node that runs it */
} Cpu;

/* By any of its names, in lower case. NULL if it is unknown. */
const Cpu *cpu_find(const char *name);

/* "linux/arm/v7", from any spelling of "[OS/]ARCH[/VARIANT]". NULL for an unknown CPU. */
char *platform_parse(const char *text, GError **error);

/* An entry of an image index in the same form, or NULL for an "unknown" one. */
char *platform_of_image(const json_t *entry);

/* Whether an image for `platform` can be used where the `declared` platform is asked for. */
bool platform_satisfies(const char *platform, const char *declared);

/* Whether something that was stored is an array of one or more platforms. */
bool platforms_are_valid(const json_t *platforms);

/* The same for any of an array of platforms. */
bool platforms_satisfy(const json_t *platforms, const char *declared);
