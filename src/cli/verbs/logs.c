#include "cli/stack_command.h"

#include "base/each.h"
#include "base/text.h"
#include "docker/log_sorter.h"
#include "swarm/spec/service.h"
#include "swarm/stack/service_status.h"

#define SORT_MEMORY (4 * MIB)

enum { SHORT_ID = 6 };

typedef struct {
    StackCommand *command;
    json_t *titles; /* by task ID */
    int width;
    LogSorter *sorter; /* NULL when following */
    GError *error;
} Printer;

/* A line's `task` is its title here. False once nobody reads any more. */
static bool print_line(const LogLine *line, void *data)
{
    const Printer *printer = data;
    const Invocation *invocation = printer->command->invocation;
    if (invocation->options->timestamps)
        console_print(&invocation->out, STYLE_DIM, "%s ", line->time);
    console_print(&invocation->out, STYLE_GREEN, "%-*s | ", printer->width, line->task);
    console_print(&invocation->out, STYLE_PLAIN, "%s", line->text);
    console_end_line(&invocation->out);
    return !ferror(stdout);
}

static void on_line(const json_t *service, const LogLine *line, void *data)
{
    Printer *printer = data;
    const char *known = json_string_value(json_object_get(printer->titles, line->task));
    const char *key = service_key(object_name(service), object_label(service, LABEL_STACK));
    g_autofree char *title =
        known ? g_strdup(known) : g_strdup_printf("%s.%.*s", key, SHORT_ID, line->task);
    g_autofree char *text = text_without_colours(line->text);
    const LogLine titled = {line->time, title, text};
    bool goes_on = printer->sorter ? !printer->error &&
                                         log_sorter_add(printer->sorter, &titled, &printer->error)
                                   : print_line(&titled, printer) && fflush(stdout) == 0;
    if (!goes_on)
        cancel_request(printer->command->invocation->cancel);
}

static void on_failure(const json_t *service, const GError *error, void *data)
{
    const Printer *printer = data;
    diagnose_as(printer->command->found, SEVERITY_ERROR, error_diagnosis(error), NOWHERE,
                object_name(service), "cannot read its logs: %s", error->message);
    stack_command_report(printer->command, NULL);
}

static void note_titles(Printer *printer, const Snapshot *snapshot, const json_t *service)
{
    JSON_EACH (task, snapshot_tasks(snapshot, service)) {
        g_autofree char *title =
            task_title(service, task, snapshot_node(snapshot, json_text(task, "NodeID")));
        printer->width = MAX(printer->width, (int)strlen(title));
        json_object_set_new(printer->titles, object_id(task), json_string(title));
    }
}

ExitStatus verb_logs(const Invocation *invocation)
{
    const Options *options = invocation->options;
    g_auto(StackCommand) command = stack_command_new(invocation);
    const char *stack = NULL;
    g_autoptr(Snapshot) snapshot = stack_command_read(&command, &stack);
    if (!snapshot)
        return EXIT_FAILED;
    g_autoptr(Desired) services = restore_as_is(snapshot, stack, true);
    g_autoptr(GError) error = NULL;
    if (!desired_restrict(services, options->only, &error))
        return stack_command_report(&command, error) ? EXIT_DONE : EXIT_FAILED;

    json_auto_t *titles = json_object();
    g_autoptr(LogSorter) sorter = options->follow ? NULL : log_sorter_new(SORT_MEMORY);
    Printer printer = {&command, titles, 0, sorter};
    const LogRequest request = {options->follow, options->tail ?: "all", on_line, on_failure,
                                &printer};
    EACH (const Wanted, wanted, services->objects[KIND_SERVICE]) {
        const json_t *service = snapshot_find(snapshot, KIND_SERVICE, wanted_name(wanted));
        note_titles(&printer, snapshot, service);
        engine_stream_logs(command.engine, service, &request);
    }
    engine_run(command.engine);

    error = printer.error;
    if (sorter && !error)
        log_sorter_drain(sorter, print_line, &printer, &error);
    stack_command_report(&command, error);
    return error || command.problems->errors ? EXIT_FAILED : EXIT_DONE;
}
