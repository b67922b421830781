/* Finds whether any of many texts occurs in some bytes, in a time that hardly grows with them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct TextSet TextSet;

/* Copies those of `texts` that have at least `shortest` bytes, which must not be 0. */
TextSet *text_set_new(const GPtrArray *texts, size_t shortest);
void text_set_free(TextSet *set);

bool text_set_occurs_in(const TextSet *set, const char *bytes, size_t size);
