#include "template/evaluation_internal.h"

#include "template/value_internal.h"

Evaluation evaluation_start(const TemplateOptions *options)
{
    return (Evaluation){options, .values = g_ptr_array_new_with_free_func(value_free)};
}

void evaluation_clear(Evaluation *eval)
{
    g_ptr_array_unref(eval->values);
    g_free(eval->fault);
}

G_GNUC_PRINTF(2, 0)
static void record_fault(Evaluation *eval, const char *format, va_list arguments)
{
    if (eval->fault)
        return;
    eval->fault = g_strdup_vprintf(format, arguments);
    eval->fault_offset = eval->offset;
}

void *evaluation_fail(Evaluation *eval, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record_fault(eval, format, arguments);
    va_end(arguments);
    return NULL;
}

void *evaluation_halt(Evaluation *eval, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record_fault(eval, format, arguments);
    va_end(arguments);
    eval->halted = true;
    return NULL;
}

bool evaluation_recover(Evaluation *eval)
{
    if (!eval->halted)
        g_clear_pointer(&eval->fault, g_free);
    return !eval->halted;
}

bool evaluation_step(Evaluation *eval)
{
    if (++eval->steps > TEMPLATE_STEP_LIMIT)
        evaluation_halt(eval, "the template passes the limit of %d steps", TEMPLATE_STEP_LIMIT);
    else if (eval->memory > TEMPLATE_MEMORY_LIMIT)
        evaluation_halt(eval, "the template passes the limit of %d MiB of memory",
                        (int)(TEMPLATE_MEMORY_LIMIT / MIB));
    else if (cancel_requested(eval->options->cancel))
        evaluation_halt(eval, "interrupted");
    return !eval->halted;
}

bool evaluation_allows(Evaluation *eval, size_t size)
{
    return size <= TEMPLATE_SIZE_LIMIT ||
           evaluation_halt(eval, "the result is larger than the limit of %d MiB",
                           (int)(TEMPLATE_SIZE_LIMIT / MIB));
}

bool evaluation_append(Evaluation *eval, GString *text, const char *more, size_t length)
{
    /* Unfinished texts count too: nested ones could each come close to the limit. */
    eval->memory += length;
    return evaluation_allows(eval, text->len + length) &&
           g_string_append_len(text, more, (gssize)length);
}

const char *evaluation_quote(Evaluation *eval, const char *name)
{
    const Value *quoted =
        eval->options->secret ? NULL : string_take(eval, g_strdup_printf("\"%.100s\"", name));
    return quoted ? quoted->text : "(name not shown)";
}
