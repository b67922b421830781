#include "template/evaluation.h"

#include "template/value.h"

Evaluation run_start(const TemplateOptions *options)
{
    return (Evaluation){options, .values = g_ptr_array_new_with_free_func(value_free)};
}

void run_clear(Evaluation *run)
{
    g_ptr_array_unref(run->values);
    g_free(run->fault);
}

G_GNUC_PRINTF(2, 0) static void record_fault(Evaluation *run, const char *format, va_list arguments)
{
    if (run->fault)
        return;
    run->fault = g_strdup_vprintf(format, arguments);
    run->fault_offset = run->offset;
}

void *run_fail(Evaluation *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record_fault(run, format, arguments);
    va_end(arguments);
    return NULL;
}

void *run_halt(Evaluation *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record_fault(run, format, arguments);
    va_end(arguments);
    run->halted = true;
    return NULL;
}

bool run_recover(Evaluation *run)
{
    if (!run->halted)
        g_clear_pointer(&run->fault, g_free);
    return !run->halted;
}

bool run_step(Evaluation *run)
{
    if (++run->steps > TEMPLATE_STEP_LIMIT)
        run_halt(run, "the template passes the limit of %d steps", TEMPLATE_STEP_LIMIT);
    else if (run->memory > TEMPLATE_MEMORY_LIMIT)
        run_halt(run, "the template passes the limit of %d MiB of memory",
                 (int)(TEMPLATE_MEMORY_LIMIT / MIB));
    else if (cancel_requested(run->options->cancel))
        run_halt(run, "interrupted");
    return !run->halted;
}

bool run_allows(Evaluation *run, size_t size)
{
    return size <= TEMPLATE_SIZE_LIMIT ||
           run_halt(run, "the result is larger than the limit of %d MiB",
                    (int)(TEMPLATE_SIZE_LIMIT / MIB));
}

bool run_append(Evaluation *run, GString *text, const char *more, size_t length)
{
    /* Unfinished texts count too: nested ones could each come close to the limit. */
    run->memory += length;
    return run_allows(run, text->len + length) && g_string_append_len(text, more, (gssize)length);
}

const char *run_quote(Evaluation *run, const char *name)
{
    const Value *quoted =
        run->options->secret ? NULL : string_take(run, g_strdup_printf("\"%.100s\"", name));
    return quoted ? quoted->text : "(name not shown)";
}
