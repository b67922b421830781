#include "cli/run_text.h"

#include "base/each.h"
#include "base/units.h"
#include "cli/table.h"

/* One long name must not push every line of the others across the screen. */
enum { WIDEST_TITLE = 32 };

static char *title_of(const Pipeline *pipeline, const PipelineStep *step)
{
    return g_strjoin("/", pipeline ? pipeline->name : "berth", step ? step->name : NULL, NULL);
}

RunPrinter run_printer_new(const Invocation *invocation, const PipelineFile *file)
{
    RunPrinter printer = {invocation};
    EACH (const Pipeline, pipeline, file->pipelines)
        EACH (const PipelineStep, step, pipeline->steps) {
            g_autofree char *title = title_of(pipeline, step);
            printer.width = MIN(MAX(printer.width, (int)strlen(title)), WIDEST_TITLE);
        }
    return printer;
}

void run_print_note(const RunNote *note, void *data)
{
    static const struct {
        Style style;
        const char *word;
    } remarks[] = {[NOTE_PROGRESS] = {STYLE_DIM, ""},
                   [NOTE_WARNING] = {STYLE_YELLOW, "warning: "},
                   [NOTE_FAILURE] = {STYLE_RED, "error: "}};

    const RunPrinter *printer = data;
    const Invocation *invocation = printer->invocation;
    g_autofree char *title = title_of(note->pipeline, note->step);
    if (note->kind != NOTE_OUTPUT) {
        console_print(&invocation->err, STYLE_BOLD, "%s: ", title);
        console_print(&invocation->err, remarks[note->kind].style, "%s%s", remarks[note->kind].word,
                      note->text);
        console_end_line(&invocation->err);
        return;
    }
    console_print(&invocation->out, STYLE_GREEN, "%-*s | ", printer->width, title);
    console_print(&invocation->out, STYLE_PLAIN, "%s", note->text);
    console_end_line(&invocation->out);
    if (fflush(invocation->out.file) != 0)
        cancel_request(invocation->cancel); /* nobody reads any more */
}

void run_print_summary(const Console *console, const GPtrArray *outcomes)
{
    static const char *const results[] = {
        [RESULT_SKIPPED] = "skipped",     [RESULT_SUCCESS] = "success",
        [RESULT_FAILURE] = "failure",     [RESULT_TIMED_OUT] = "timeout",
        [RESULT_CANCELLED] = "cancelled", [RESULT_BLOCKED] = "blocked",
    };
    json_auto_t *table = table_new("PIPELINE", "NODE", "CPU", "RESULT", "TIME");
    EACH (const PipelineOutcome, outcome, outcomes) {
        g_autofree char *time =
            outcome->time ? g_strdup_printf("%.1fs", (double)outcome->time / SECOND) : NULL;
        table_add(table, outcome->pipeline->name, outcome->node ?: "-", outcome->platform ?: "-",
                  results[outcome->result], time ?: "-");
    }
    console_end_line(console);
    table_print(console, table);
}
