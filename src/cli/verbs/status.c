#include "swarm/stack/status.h"
#include "cli/stack_command.h"
#include "cli/table.h"

#include <inttypes.h>

static void print_services(const Console *console, const json_t *status)
{
    json_auto_t *rows = table_new("SERVICE", "MODE", "READY", "IMAGE", "STATE");
    JSON_EACH (service, json_at(status, "services")) {
        const char *image = json_text(service, "image"), *state = json_text(service, "state");
        g_autofree char *tagged = g_strndup(image, strcspn(image, "@"));
        g_autofree char *ready = g_strdup_printf("%" PRId64 "/%" PRId64, json_int(service, "ready"),
                                                 json_int(service, "wanted"));
        g_autofree char *why = g_strjoin(": ", state, json_text(service, "summary"), NULL);
        table_add(rows, json_text(service, "name"), json_text(service, "mode"), ready, tagged,
                  g_str_equal(state, "ready") ? state : why);
    }
    table_print(console, rows);
}

static void print_tasks(const Console *console, const json_t *status)
{
    json_auto_t *rows = table_new("TASK", "NODE", "CPU", "STATE");
    JSON_EACH (service, json_at(status, "services"))
        JSON_EACH (task, json_at(service, "tasks")) {
            g_autofree char *state = g_strjoin(": ", json_text(task, "state"),
                                               json_string_value(json_at(task, "error")), NULL);
            table_add(rows, json_text(task, "name"), json_text_or(task, "node", "-"),
                      json_text_or(task, "platform", "-"), state);
        }
    if (json_array_size(rows) > 1) {
        console_end_line(console);
        table_print(console, rows);
    }
}

static void print_nodes(const Console *console, const json_t *status)
{
    json_auto_t *rows = table_new("NODE", "CPU", "ROLE", "STATE", "AVAILABILITY");
    JSON_EACH (node, json_at(status, "nodes"))
        table_add(rows, json_text(node, "name"), json_text(node, "platform"),
                  json_text(node, "role"), json_text(node, "state"),
                  json_text(node, "availability"));
    console_end_line(console);
    table_print(console, rows);
}

ExitStatus verb_status(const Invocation *invocation)
{
    g_auto(StackCommand) command = stack_command_new(invocation);
    const char *stack = NULL;
    g_autoptr(Snapshot) snapshot = stack_command_read(&command, &stack);
    if (!snapshot)
        return EXIT_FAILED;

    const Console *console = &invocation->out;
    json_auto_t *status = stack_status(snapshot, stack);
    if (invocation->options->json) {
        console_print_json(console, status);
        return EXIT_DONE;
    }
    print_services(console, status);
    print_tasks(console, status);
    print_nodes(console, status);
    if (json_at(status, "locked_by")) {
        console_end_line(console);
        console_print(console, STYLE_YELLOW, "Locked by %s.", json_text(status, "locked_by"));
        console_end_line(console);
    }
    return EXIT_DONE;
}
