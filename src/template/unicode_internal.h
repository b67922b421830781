/* Spans of UTF-8 text, cut as Terraform cuts them. */
#pragma once

#include "template/value_internal.h"

typedef struct {
    const char *start, *end;
} Span;

Span span_of(const Value *string);
size_t span_length(Span span);
const Value *string_from_span(Evaluation *eval, Span span);

/* Without the characters of `set` at one end. A NULL set is Unicode's white space. */
Span span_trim_start(Span span, const char *set);
Span span_trim_end(Span span, const char *set);

/*
 * Where each character of a string starts, as a reader counts them: a letter with its accents is
 * one, and so is a flag. An array of pointers into the string, with one more for its end.
 */
GPtrArray *string_characters(Evaluation *eval, const Value *string);
