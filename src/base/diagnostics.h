/* Faults and warnings collected over a whole pass, each with its place in the user's files. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *file; /* interned; NULL where no file is to blame */
    unsigned line;    /* from 1; 0 for the file as a whole */
    unsigned column;  /* from 1, in characters */
} Position;

#define NOWHERE ((Position){0})

typedef enum { SEVERITY_WARNING, SEVERITY_ERROR } Severity;

typedef struct {
    Severity severity;
    Position position;
    char *subject; /* the name of the object that it is about, or NULL */
    char *message;
} Diagnostic;

typedef struct {
    GPtrArray *items; /* of Diagnostic */
    GHashTable *seen;
    unsigned errors;
} Diagnostics;

Diagnostics *diagnostics_new(void);
void diagnostics_free(Diagnostics *diagnostics);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diagnostics, diagnostics_free)

/* A repeat is dropped: a fault under a YAML anchor is met once for each alias. */
G_GNUC_PRINTF(5, 6)
void diagnose(Diagnostics *diagnostics, Severity severity, Position position, const char *subject,
              const char *format, ...);

#define diagnose_error(diagnostics, position, ...)                                                 \
    diagnose(diagnostics, SEVERITY_ERROR, position, NULL, __VA_ARGS__)
#define diagnose_warning(diagnostics, position, ...)                                               \
    diagnose(diagnostics, SEVERITY_WARNING, position, NULL, __VA_ARGS__)

/* An error whose message is that of `error`. */
void diagnose_failure(Diagnostics *diagnostics, Position position, const GError *error);

void diagnostics_add_all(Diagnostics *diagnostics, const Diagnostics *others);

void diagnostics_clear(Diagnostics *diagnostics);

/* Into reading order: by file and line, with those that have no position last. */
void diagnostics_sort(Diagnostics *diagnostics);

const char *severity_name(Severity severity);

/* As strcmp(), in reading order. NOWHERE comes last. */
int position_compare(Position a, Position b);

/* "file:line:column", or NULL for NOWHERE. */
char *position_format(Position position);

/* Where `offset` bytes into `text` lie. */
Position position_in_text(const char *file, const char *text, size_t offset);
