/*
 * One rendering of one template: its memory, its limits and its fault.
 *
 * The evaluation owns every value until it ends, so values are shared freely and never released.
 * Whatever fails records why in the evaluation and returns NULL or false. A function that is given
 * a NULL value returns NULL.
 */
#pragma once

#include "template/template.h"

typedef struct Value Value;

typedef struct {
    const TemplateOptions *options;
    const Value *variables;
    GPtrArray *values;
    size_t memory, steps;

    size_t offset; /* in the template, of what is being worked on */
    char *fault;
    size_t fault_offset;
    bool halted; /* by a limit or on request, which try() must not hide */
} Evaluation;

Evaluation evaluation_start(const TemplateOptions *options);
void evaluation_clear(Evaluation *eval);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Evaluation, evaluation_clear)

/* Both keep the first fault, and return NULL. */
G_GNUC_PRINTF(2, 3) void *evaluation_fail(Evaluation *eval, const char *format, ...);
G_GNUC_PRINTF(2, 3) void *evaluation_halt(Evaluation *eval, const char *format, ...);

/* Forgets the fault, unless the evaluation has halted. */
bool evaluation_recover(Evaluation *eval);

/* Counts a step of work. False past a limit, and once cancelled. */
bool evaluation_step(Evaluation *eval);

/* Whether one value may be this large. */
bool evaluation_allows(Evaluation *eval, size_t size);

/* Appends to a text that is being built, within the limit. */
bool evaluation_append(Evaluation *eval, GString *text, const char *more, size_t length);

/* A name from the template as a message may show it. It lasts as long as the evaluation. */
const char *evaluation_quote(Evaluation *eval, const char *name);
