#include "cli/plan_output.h"

#include "report/json.h"
#include "report/markdown.h"
#include "report/text.h"

bool plan_prints_document(const Invocation *invocation)
{
    return invocation->options->json || g_strcmp0(invocation->options->format, "markdown") == 0;
}

const Console *plan_console(const Invocation *invocation, bool will_ask)
{
    return !plan_prints_document(invocation) ? &invocation->out
           : will_ask                        ? &invocation->err
                                             : NULL;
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

void plan_print_document(const Invocation *invocation, const Report *report,
                         const Diagnostics *problems, const char *result)
{
    json_auto_t *listed = diagnostics_to_json(problems, cli_remedies);
    if (!invocation->options->json) {
        g_autofree char *comment = report_to_markdown(report, listed);
        fputs(comment, invocation->out.file);
        return;
    }
    json_auto_t *object = report_to_json(report, json_incref(listed));
    json_put(object, "result", json_string(result));
    console_print_json(&invocation->out, object);
}
