/* A model as a stack file again, in the form of `docker compose config --format json`. */
#pragma once

#include "compose/compose.h"

typedef struct {
    char *(*apply)(const void *data, const char *text); /* a new text, without what is secret */
    const void *data;
} TextMask;

/* `mask` may be NULL. */
json_t *compose_model_export(const ComposeModel *model, const TextMask *mask);

/* The same for any JSON in long syntax. It adds no defaults. */
json_t *model_as_file(const json_t *model, const TextMask *mask);
