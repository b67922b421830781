/* Stretches of UTF-8, cut as Terraform cuts them. Private to this folder. */
#pragma once

#include "template/value.h"

typedef struct {
    const char *start, *end;
} Span;

Span span_of(const Value *string);
size_t span_length(Span span);
const Value *string_from_span(Evaluation *run, Span span);

/* Without the characters of `set` at one end. A NULL set is Unicode's white space. */
Span span_trim_start(Span span, const char *set);
Span span_trim_end(Span span, const char *set);

/*
 * Where each character of a string starts, as a reader counts them: a letter with its accents is
 * one, and so is a flag. An array of pointers into the string, with one more for its end.
 */
GPtrArray *string_characters(Evaluation *run, const Value *string);
