#include "base/diagnostics.h"

#include "base/each.h"

static void diagnostic_free(void *data)
{
    Diagnostic *diagnostic = data;
    g_free(diagnostic->subject);
    g_free(diagnostic->message);
    g_free(diagnostic);
}

Diagnostics *diagnostics_new(void)
{
    Diagnostics *diagnostics = g_new0(Diagnostics, 1);
    diagnostics->items = g_ptr_array_new_with_free_func(diagnostic_free);
    diagnostics->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return diagnostics;
}

void diagnostics_free(Diagnostics *diagnostics)
{
    if (!diagnostics)
        return;
    g_ptr_array_unref(diagnostics->items);
    g_hash_table_unref(diagnostics->seen);
    g_free(diagnostics);
}

void diagnose(Diagnostics *diagnostics, Severity severity, Position position, const char *subject,
              const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *place = position_format(position);
    if (!g_hash_table_add(diagnostics->seen,
                          g_strjoin("\n", message, place ?: "", subject ?: "", NULL)))
        return;

    Diagnostic *diagnostic = g_new(Diagnostic, 1);
    *diagnostic = (Diagnostic){severity, position, g_strdup(subject), g_steal_pointer(&message)};
    g_ptr_array_add(diagnostics->items, diagnostic);
    diagnostics->errors += severity == SEVERITY_ERROR;
}

void diagnose_failure(Diagnostics *diagnostics, Position position, const GError *error)
{
    diagnose_error(diagnostics, position, "%s", error->message);
}

void diagnostics_add_all(Diagnostics *diagnostics, const Diagnostics *others)
{
    EACH (const Diagnostic, other, others->items)
        diagnose(diagnostics, other->severity, other->position, other->subject, "%s",
                 other->message);
}

void diagnostics_clear(Diagnostics *diagnostics)
{
    g_ptr_array_set_size(diagnostics->items, 0);
    g_hash_table_remove_all(diagnostics->seen);
    diagnostics->errors = 0;
}

int position_compare(Position a, Position b)
{
    if (!a.file || !b.file)
        return !a.file - !b.file;
    return strcmp(a.file, b.file) ?: ((int)a.line - (int)b.line) ?: (int)a.column - (int)b.column;
}

static int compare_positions(const void *left, const void *right)
{
    return position_compare((*(Diagnostic *const *)left)->position,
                            (*(Diagnostic *const *)right)->position);
}

void diagnostics_sort(Diagnostics *diagnostics)
{
    g_ptr_array_sort(diagnostics->items, compare_positions);
}

const char *severity_name(Severity severity)
{
    return severity == SEVERITY_ERROR ? "error" : "warning";
}

char *position_format(Position position)
{
    if (!position.file || !position.line)
        return g_strdup(position.file);
    return g_strdup_printf("%s:%u:%u", position.file, position.line, position.column);
}

Position position_in_text(const char *file, const char *text, size_t offset)
{
    Position position = {g_intern_string(file), 1, 1};
    for (size_t i = 0; i < offset; i++) {
        if (text[i] == '\n') {
            position.line++;
            position.column = 1;
        } else if ((text[i] & 0xc0) != 0x80) {
            position.column++;
        }
    }
    return position;
}
