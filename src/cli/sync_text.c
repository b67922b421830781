#include "cli/sync_text.h"

#include "base/units.h"
#include "cli/table.h"
#include "swarm/plan/rollout/failures.h"
#include "swarm/stack/service_status.h"

static char *short_commit(const json_t *status, const char *key)
{
    return g_strndup(json_text_or(status, key, NO_CELL), 12);
}

static const char *first_problem(const json_t *status)
{
    return json_text_or(json_array_get(json_at(status, "problems"), 0), "message", NO_CELL);
}

static void print_syncs(const Console *console, const json_t *syncs)
{
    json_auto_t *rows =
        table_new("SYNC", "BRANCH", "STATE", "TRIED", "APPLIED", "LAST SUCCESS", "PROBLEM");
    JSON_EACH (sync, syncs) {
        g_autofree char *name = g_strjoin("/", json_text(sync, "project"),
                                          json_text_or(sync, "environment", NULL), NULL);
        g_autofree char *tried = short_commit(sync, "commit_tried");
        g_autofree char *applied = short_commit(sync, "commit_applied");
        g_autofree char *age =
            age_format(CLAMP(json_int(sync, "last_success" AGE_SUFFIX), 0, INT32_MAX) * SECOND);
        g_autofree char *ago = g_strconcat(age, " ago", NULL);
        table_add(rows, name, json_text_or(sync, "branch", NO_CELL),
                  json_flag(sync, "running") ? "running" : "not running", tried, applied,
                  json_at(sync, "last_success") ? ago : "never", first_problem(sync));
    }
    table_drop_empty_columns(rows);
    table_print_section(console, rows);
}

static char *describe_hold(const json_t *hold)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "by %s", json_text_or(hold, "by", "someone"));
    if (json_at(hold, "until"))
        g_string_append_printf(text, " until %s", json_text(hold, "until"));
    if (json_at(hold, "reason"))
        g_string_append_printf(text, ": %s", json_text(hold, "reason"));
    return g_string_free(text, FALSE);
}

static void add_stack(json_t *rows, const json_t *stack)
{
    const json_t *sync = json_at(stack, "sync"), *hold = json_at(stack, "hold");
    g_autofree char *applied = short_commit(sync, "commit_applied");
    g_autofree char *why = hold ? describe_hold(hold) : g_strdup(first_problem(sync));
    table_add(rows, json_text(stack, "stack"), hold ? "held" : json_text(sync, "state"), applied,
              why);
}

void status_print_sync(const Console *console, const json_t *status)
{
    json_auto_t *rows = table_new("STACK", "SYNC", "APPLIED", "WHY");
    if (json_at(status, "sync") || json_at(status, "hold"))
        add_stack(rows, status);
    JSON_EACH (stack, json_at(status, "stacks"))
        if (json_at(stack, "hold") ||
            (json_at(stack, "sync") && !json_text_is(stack, "sync.state", "synced")))
            add_stack(rows, stack);
    if (json_at(status, "stacks") || json_at(status, "sync"))
        print_syncs(console, json_at(status, "syncs"));
    table_drop_empty_columns(rows);
    table_print_section(console, rows);
}
