#include "cli/deployment.h"

#include "base/each.h"
#include "base/words.h"
#include "engine/logs.h"
#include "spec/service.h"
#include "stack/status.h"

enum { SHORT_ID = 6 };

typedef struct {
    Deployment *deployment;
    json_t *titles; /* by task ID */
    int width;
    GPtrArray *lines; /* to be sorted; NULL when following */
} Printer;

/* `line` is the time, the task's title and the text. */
static void print_line(const Printer *printer, char *const *line)
{
    const Invocation *invocation = printer->deployment->invocation;
    if (invocation->options->timestamps)
        console_print(&invocation->out, STYLE_DIM, "%s ", line[0]);
    console_print(&invocation->out, STYLE_GREEN, "%-*s | ", printer->width, line[1]);
    console_print(&invocation->out, STYLE_PLAIN, "%s", line[2]);
    console_end_line(&invocation->out);
}

static void on_line(const json_t *service, const LogLine *line, void *data)
{
    const Printer *printer = data;
    const char *known = json_string_value(json_object_get(printer->titles, line->task));
    const char *key = service_key(object_name(service), printer->deployment->named->stack);
    g_auto(GStrv) parts = g_new0(char *, 4);
    parts[0] = g_strdup(line->time);
    parts[1] = known ? g_strdup(known) : g_strdup_printf("%s.%.*s", key, SHORT_ID, line->task);
    parts[2] = words_without_colours(line->text);
    if (printer->lines) {
        g_ptr_array_add(printer->lines, g_steal_pointer(&parts));
        return;
    }
    print_line(printer, parts);
    if (fflush(stdout) != 0)
        cancel_request(printer->deployment->invocation->cancel); /* nobody reads any more */
}

static void on_failure(const json_t *service, const GError *error, void *data)
{
    const Printer *printer = data;
    diagnose(printer->deployment->found, SEVERITY_ERROR, NOWHERE, object_name(service),
             "cannot read its logs: %s", error->message);
    deployment_report(printer->deployment, NULL);
}

static int by_time(const void *a, const void *b)
{
    return strcmp(**(char **const *)a, **(char **const *)b);
}

static void note_titles(Printer *printer, const Snapshot *snapshot, const json_t *service)
{
    JSON_EACH (task, snapshot_tasks(snapshot, service)) {
        g_autofree char *title = task_title(snapshot, service, task);
        printer->width = MAX(printer->width, (int)strlen(title));
        json_object_set_new(printer->titles, object_id(task), json_string(title));
    }
}

ExitStatus verb_logs(const Invocation *invocation)
{
    const Options *options = invocation->options;
    g_auto(Deployment) deployment = deployment_new(invocation);
    g_autoptr(Snapshot) snapshot = deployment_read(&deployment);
    if (!snapshot)
        return EXIT_FAILED;
    g_autoptr(Desired) services = restore_as_is(snapshot, deployment.named->stack, true);
    g_autoptr(GError) error = NULL;
    if (!desired_restrict(services, options->only, &error))
        return deployment_report(&deployment, error) ? EXIT_DONE : EXIT_FAILED;

    json_auto_t *titles = json_object();
    g_autoptr(GPtrArray) lines =
        options->follow ? NULL : g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    Printer printer = {&deployment, titles, 0, lines};
    const LogRequest request = {options->follow, options->tail ?: "all", on_line, on_failure,
                                &printer};
    EACH (const Wanted, wanted, services->objects[KIND_SERVICE]) {
        const json_t *service = snapshot_find(snapshot, KIND_SERVICE, wanted_name(wanted));
        note_titles(&printer, snapshot, service);
        engine_stream_logs(deployment.engine, service, &request);
    }
    engine_run(deployment.engine);

    if (lines)
        g_ptr_array_sort(lines, by_time);
    EACH (char *const, line, lines)
        print_line(&printer, line);
    return deployment.problems->errors ? EXIT_FAILED : EXIT_DONE;
}
