#include "cli/stack_command.h"
#include "cli/table.h"
#include "report/text.h"
#include "swarm/spec/service.h"
#include "swarm/stack/status.h"

#include <inttypes.h>

enum { CHANGES_LISTED = 5 };

static char *summarize(const json_t *revision, const char *stack)
{
    const json_t *changes = json_at(revision, "changes");
    GString *text = g_string_new(json_text(revision, "cause"));
    JSON_EACH (change, changes)
        if (change_index < CHANGES_LISTED)
            g_string_append_printf(text, "%s %s%s", change_index ? "" : ":",
                                   action_sign(json_text(change, "action")),
                                   service_key(json_text(change, "name"), stack));
    if (json_array_size(changes) > CHANGES_LISTED)
        g_string_append_printf(text, " and %zu more", json_array_size(changes) - CHANGES_LISTED);
    return g_string_free(text, FALSE);
}

ExitStatus verb_history(const Invocation *invocation)
{
    g_auto(StackCommand) command = stack_command_new(invocation);
    const char *stack = NULL;
    g_autoptr(Snapshot) snapshot = stack_command_read(&command, &stack);
    if (!snapshot)
        return EXIT_FAILED;
    json_auto_t *history = stack_history(snapshot, stack, command.found);
    stack_command_report(&command, NULL);
    if (invocation->options->json) {
        console_print_json(&invocation->out, history);
        return EXIT_DONE;
    }

    json_auto_t *rows = table_new("REVISION", "TIME (UTC)", "BY", "OUTCOME", "WHAT");
    JSON_EACH (revision, json_at(history, "revisions")) {
        const char *time = json_text(revision, "time");
        g_autofree char *number = g_strdup_printf("%" PRId64, json_int(revision, "revision"));
        g_autofree char *seconds = g_strdelimit(g_strndup(time, strcspn(time, ".Z")), "T", ' ');
        g_autofree char *what = summarize(revision, stack);
        table_add(rows, number, seconds, json_text(revision, "author"),
                  json_text(revision, "outcome"), what);
    }
    table_print(&invocation->out, rows);
    return EXIT_DONE;
}
