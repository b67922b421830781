#include "cli/status_text.h"

#include "base/units.h"
#include "cli/sync_text.h"
#include "cli/table.h"
#include "swarm/plan/rollout/failures.h"
#include "swarm/stack/service_status.h"

#include <inttypes.h>

enum { TROUBLES_LISTED = 5 };

/* "3h", for the time under `key`. */
static char *age_of(const json_t *status, const char *key)
{
    g_autofree char *path = g_strconcat(key, AGE_SUFFIX, NULL);
    return json_at(status, path) ? age_format(json_int(status, path) * SECOND) : g_strdup(NO_CELL);
}

/* "2 (5m ago)" */
static char *restarts_of(const json_t *status)
{
    g_autofree char *age = age_of(status, "last_restart");
    return json_at(status, "last_restart" AGE_SUFFIX)
               ? g_strdup_printf("%" PRId64 " (%s ago)", json_int(status, "restarts"), age)
               : g_strdup_printf("%" PRId64, json_int(status, "restarts"));
}

static char *readiness_of(const json_t *status)
{
    return g_strdup_printf("%" PRId64 "/%" PRId64, json_int(status, "ready"),
                           json_int(status, "wanted"));
}

/* "7 applied 2h ago" */
static char *revision_of(const json_t *stack)
{
    const json_t *revision = json_at(stack, "revision");
    g_autofree char *age = age_of(revision, "time");
    return revision ? g_strdup_printf("%" PRId64 " %s %s ago", json_int(revision, "revision"),
                                      json_text(revision, "outcome"), age)
                    : g_strdup(NO_CELL);
}

static bool is_ready(const json_t *status)
{
    return json_text_is(status, "state", "ready");
}

static json_t *services_table(const char *title, const json_t *services)
{
    json_t *rows =
        table_new(title, "MODE", "READY", "RESTARTS", "AGE", "UPDATED", "IMAGE", "STATE");
    JSON_EACH (service, services) {
        const char *image = json_text(service, "image"), *state = json_text(service, "state");
        g_autofree char *tagged = g_strndup(image, strcspn(image, "@"));
        g_autofree char *ready = readiness_of(service);
        g_autofree char *restarts = restarts_of(service);
        g_autofree char *age = age_of(service, "created");
        g_autofree char *updated = age_of(service, "updated");
        g_autofree char *why = g_strjoin(": ", state, json_text(service, "summary"), NULL);
        table_add(rows, json_text(service, "name"), json_text(service, "mode"), ready, restarts,
                  age, updated, tagged,
                  is_ready(service) && !json_flag(service, "canary") ? state : why);
    }
    return rows;
}

static void print_tasks(const Console *console, const json_t *status)
{
    json_auto_t *rows = table_new("TASK", "NODE", "CPU", "RESTARTS", "SINCE", "STATE");
    JSON_EACH (service, json_at(status, "services"))
        JSON_EACH (task, json_at(service, "tasks")) {
            g_autofree char *restarts = restarts_of(task);
            g_autofree char *since = age_of(task, "since");
            g_autofree char *state = g_strjoin(": ", json_text(task, "state"),
                                               json_string_value(json_at(task, "error")), NULL);
            table_add(rows, json_text(task, "name"), json_text_or(task, "node", NO_CELL),
                      json_text_or(task, "platform", NO_CELL), restarts, since, state);
        }
    table_print_section(console, rows);
}

/* "2026-12-31 03:00", from RFC 3339. */
static char *minute_of(const json_t *status, const char *key)
{
    return g_strdelimit(g_strndup(json_text_or(status, key, NO_CELL), strlen("YYYY-MM-DD HH:MM")),
                        "T", ' ');
}

static json_t *jobs_table(void)
{
    return table_new("JOB", "SCHEDULE", "ZONE", "LAST SUCCESS (UTC)", "NEXT RUN (UTC)", "LAST RUN");
}

static void add_jobs(json_t *rows, const json_t *stack)
{
    JSON_EACH (service, json_at(stack, "services")) {
        const json_t *schedule = json_at(service, "schedule");
        if (!schedule)
            continue;
        g_autofree char *success = minute_of(schedule, "last_success");
        g_autofree char *next = minute_of(schedule, "next_run");
        table_add(rows, json_text(service, "name"), json_text_or(schedule, "cron", "manual"),
                  json_text_or(schedule, "timezone", NO_CELL), success, next,
                  json_text_or(json_array_get(json_at(schedule, "runs"), 0), "state", NO_CELL));
    }
}

static void print_jobs(const Console *console, const json_t *stack)
{
    json_auto_t *jobs = jobs_table(), *runs = table_new("RUN", "STATE", "MESSAGE");
    add_jobs(jobs, stack);
    JSON_EACH (service, json_at(stack, "services"))
        JSON_EACH (run, json_at(service, "schedule.runs"))
            table_add(runs, json_text(run, "name"), json_text(run, "state"),
                      json_text(run, "message"));
    table_print_section(console, jobs);
    table_print_section(console, runs);
}

static const char *node_state(const json_t *node)
{
    return is_ready(node) && json_text_is(node, "reachability", "unreachable")
               ? "unreachable"
               : json_text(node, "state");
}

static void print_nodes(const Console *console, const json_t *status)
{
    json_auto_t *rows = table_new("NODE", "CPU", "ROLE", "STATE", "AVAILABILITY");
    JSON_EACH (node, json_at(status, "nodes"))
        table_add(rows, json_text(node, "name"), json_text(node, "platform"),
                  json_text(node, "role"), node_state(node), json_text(node, "availability"));
    table_print_section(console, rows);
}

void status_print_stack(const Console *console, const json_t *status)
{
    json_auto_t *services = services_table("SERVICE", json_at(status, "services"));
    if (json_text_is(status, "state", "missing"))
        status_print_verdict(console, status);
    else
        table_print(console, services);
    print_tasks(console, status);
    print_jobs(console, status);
    print_nodes(console, status);
    status_print_sync(console, status);
    if (json_at(status, "locked_by")) {
        console_end_line(console);
        console_print(console, STYLE_YELLOW, "Locked by %s.", json_text(status, "locked_by"));
        console_end_line(console);
    }
}

static void print_stacks(const Console *console, const json_t *stacks)
{
    json_auto_t *rows = table_new("STACK", "STATE", "SERVICES", "READY", "RESTARTS", "AGE",
                                  "UPDATED", "REVISION", "PROJECT", "ENVIRONMENT", "LOCKED BY");
    JSON_EACH (stack, stacks) {
        g_autofree char *count =
            g_strdup_printf("%zu", json_array_size(json_at(stack, "services")));
        g_autofree char *ready = readiness_of(stack);
        g_autofree char *restarts = restarts_of(stack);
        g_autofree char *age = age_of(stack, "created");
        g_autofree char *updated = age_of(stack, "updated");
        g_autofree char *revision = revision_of(stack);
        table_add(rows, json_text(stack, "stack"), json_text(stack, "state"), count, ready,
                  restarts, age, updated, revision, json_text_or(stack, "project", NO_CELL),
                  json_text_or(stack, "environment", NO_CELL),
                  json_text_or(stack, "locked_by", NO_CELL));
    }
    table_drop_empty_columns(rows);
    table_print_section(console, rows);
}

void status_print_swarm(const Console *console, const json_t *status)
{
    json_auto_t *not_ready = json_array(), *canaries = json_array();
    JSON_EACH (stack, json_at(status, "stacks"))
        JSON_EACH (service, json_at(stack, "services"))
            if (!is_ready(service) || json_flag(service, "canary"))
                json_array_append(is_ready(service) ? canaries : not_ready, service);
    json_auto_t *waiting = services_table("SERVICE TO PROMOTE", canaries);
    json_auto_t *in_stacks = services_table("SERVICE NOT READY", not_ready);
    json_auto_t *alone = services_table("SERVICE OF NO STACK", json_at(status, "services"));
    json_auto_t *jobs = jobs_table();
    JSON_EACH (stack, json_at(status, "stacks"))
        add_jobs(jobs, stack);

    status_print_verdict(console, status);
    print_stacks(console, json_at(status, "stacks"));
    table_print_section(console, in_stacks);
    table_print_section(console, waiting);
    table_print_section(console, jobs);
    table_print_section(console, alone);
    print_nodes(console, status);
    status_print_sync(console, status);
}

static void add_trouble(json_t *troubles, const char *kind, const char *name, const char *state)
{
    json_array_append_new(troubles, json_sprintf("%s %s (%s)", kind, name, state));
}

static json_t *find_troubles(const json_t *status)
{
    json_t *troubles = json_array();
    if (json_text_is(status, "state", "missing"))
        add_trouble(troubles, "stack", json_text(status, "stack"), "missing");
    JSON_EACH (stack, json_at(status, "stacks"))
        if (!json_flag(stack, "healthy"))
            add_trouble(troubles, "stack", json_text(stack, "stack"), json_text(stack, "state"));
    JSON_EACH (service, json_at(status, "services"))
        if (!is_ready(service))
            add_trouble(troubles, "service", json_text(service, "name"),
                        json_text(service, "state"));
    JSON_EACH (node, json_at(status, "nodes"))
        if (!json_flag(node, "healthy"))
            add_trouble(troubles, "node", json_text(node, "name"), node_state(node));
    return troubles;
}

void status_print_verdict(const Console *console, const json_t *status)
{
    bool healthy = json_flag(status, "healthy");
    json_auto_t *troubles = healthy ? NULL : find_troubles(status);
    console_print(console, healthy ? STYLE_GREEN : STYLE_RED, "%s",
                  healthy ? "Healthy" : "Not healthy");
    JSON_EACH (trouble, troubles)
        if (trouble_index < TROUBLES_LISTED)
            console_print(console, STYLE_PLAIN, "%s %s", trouble_index ? "," : ":",
                          json_string_value(trouble));
    if (json_array_size(troubles) > TROUBLES_LISTED)
        console_print(console, STYLE_PLAIN, " and %zu more",
                      json_array_size(troubles) - TROUBLES_LISTED);
    console_print(console, STYLE_PLAIN, ".");
    console_end_line(console);
}
