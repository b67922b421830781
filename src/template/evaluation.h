/*
 * One rendering of one template: its memory, its limits and its fault. Private to this folder.
 *
 * The run owns every value until it ends, so values are shared freely and never released. Whatever
 * fails records why in the run and returns NULL or false. Whatever takes a value passes a NULL on.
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

Evaluation run_start(const TemplateOptions *options);
void run_clear(Evaluation *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Evaluation, run_clear)

/* Both keep the first fault, and return NULL. */
G_GNUC_PRINTF(2, 3) void *run_fail(Evaluation *run, const char *format, ...);
G_GNUC_PRINTF(2, 3) void *run_halt(Evaluation *run, const char *format, ...);

/* Forgets the fault, unless the run has halted. */
bool run_recover(Evaluation *run);

/* Counts a step of work. False past a limit, and once cancelled. */
bool run_step(Evaluation *run);

/* Whether one value may be this large. */
bool run_allows(Evaluation *run, size_t size);

/* Appends to a text that is being built, within the limit. */
bool run_append(Evaluation *run, GString *text, const char *more, size_t length);

/* A name from the template as a message may show it. It lasts as long as the run. */
const char *run_quote(Evaluation *run, const char *name);
