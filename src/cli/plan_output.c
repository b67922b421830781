#include "cli/plan_output.h"

#include "report/json.h"
#include "report/text.h"

const Console *plan_console(const Invocation *invocation, bool will_ask)
{
    return !invocation->options->json ? &invocation->out : will_ask ? &invocation->err : NULL;
}

void plan_print_changes(const Console *console, const Report *report)
{
    if (!console)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    report_write_changes(&(StyledText){text, console->colour}, report);
    fputs(text->str, console->file);
}

void plan_print_summary(const Console *console, const Report *report, unsigned errors,
                        unsigned warnings)
{
    if (!console)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    report_write_summary(&(StyledText){text, console->colour}, report, errors, warnings);
    fputs(text->str, console->file);
}

void plan_print_json(const Console *console, const Report *report, const Diagnostics *problems,
                     const char *result)
{
    json_auto_t *object = report_to_json(report, diagnostics_to_json(problems, cli_remedies));
    json_put(object, "result", json_string(result));
    console_print_json(console, object);
}
