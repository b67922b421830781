#include "swarm/stack/status.h"
#include "cli/frame.h"
#include "cli/stack_command.h"
#include "cli/status_text.h"
#include "monitor/monitor.h"

#include <poll.h>

#define WATCH_INTERVAL (2 * SECOND)

static void print_error(const Console *console, const json_t *failure)
{
    g_autoptr(Diagnostics) problems = diagnostics_new();
    diagnose_as(problems, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_OTHER), NOWHERE, NULL, "%s",
                json_text(failure, "error"));
    console_print_diagnostics(console, problems, 0);
}

static void print_text(const Console *console, const void *status)
{
    if (json_at(status, "error"))
        print_error(console, status);
    else if (json_at(status, "stacks"))
        status_print_swarm(console, status);
    else
        status_print_stack(console, status);
}

static json_t *status_of(const Snapshot *cluster, const StackChoice *choice)
{
    return json_array_size(choice->names) == 1 && !choice->others
               ? stack_status(cluster, json_text(json_array_get(choice->names, 0), ""))
               : swarm_status(cluster, choice);
}

static json_t *status_of_failure(const GError *error)
{
    g_autofree char *text = error_text(error, cli_remedies);
    return status_of_error(text);
}

/* A watch outlasts an outage, and meanwhile shows the error in place of what is no longer known. */
static json_t *look_again(Engine *engine, const StackChoice *choice)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Snapshot) cluster = stacks_read(engine, choice, WATCH_INTERVAL, &error);
    return cluster ? status_of(cluster, choice) : status_of_failure(error);
}

static void print_change(const Invocation *invocation, const json_t *status, bool is_first)
{
    const Console *console = &invocation->out;
    if (invocation->options->json) {
        g_autofree char *line = json_format(status, JSON_COMPACT | JSON_ENSURE_ASCII);
        fprintf(console->file, "%s\n", line);
        return;
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%F %T");
    if (!is_first)
        console_end_line(console);
    console_print(console, STYLE_DIM, "%s UTC", time);
    console_end_line(console);
    print_text(console, status);
}

/* An outage is told once, although another of the requests may be the first to fail each time. */
static bool is_news(const json_t *before, const json_t *status)
{
    return json_at(status, "error") ? !json_at(before, "error")
                                    : status_has_changed(before, status);
}

/* A pipe whose reader has gone, as after `grep -m 1`, shows that even with nothing to write. */
static bool flush_to_reader(FILE *file)
{
    return fflush(file) == 0 && !ferror(file) && poll(&(struct pollfd){fileno(file)}, 1, 0) <= 0;
}

static void watch(const StackCommand *command, const StackChoice *choice, json_t *first)
{
    const Invocation *invocation = command->invocation;
    Frame frame = {&invocation->out};
    json_auto_t *before = NULL;
    json_auto_t *status = json_incref(first);
    while (!cancel_requested(invocation->cancel)) {
        if (invocation->out.terminal && !invocation->options->json)
            frame_draw(&frame, print_text, status);
        else if (is_news(before, status))
            print_change(invocation, status, !before);
        if (!flush_to_reader(invocation->out.file))
            return;
        json_replace(&before, status);
        status = look_again(command->engine, choice);
    }
}

typedef struct {
    Engine *engine;
    const StackChoice *choice;
} Served;

static json_t *read_for_monitor(void *data)
{
    const Served *served = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(Snapshot) cluster = stacks_read(served->engine, served->choice, 0, &error);
    return cluster ? swarm_status(cluster, served->choice) : status_of_failure(error);
}

static bool serve_status(StackCommand *command, const StackChoice *choice)
{
    const Invocation *invocation = command->invocation;
    const Options *options = invocation->options;
    const MonitorOptions serving = {options->listen, options->allowed_hosts, read_for_monitor,
                                    .data = &(Served){command->engine, choice}};
    g_autoptr(GError) error = NULL;
    g_autoptr(Monitor) monitor = monitor_start(&serving, &error);
    if (!monitor)
        return stack_command_report(command, error);
    if (options->json) {
        json_auto_t *place = json_pack("{ss}", "url", monitor_url(monitor));
        console_print_json(&invocation->out, place);
    } else {
        console_print(&invocation->out, STYLE_PLAIN, "Listening on %s", monitor_url(monitor));
        console_end_line(&invocation->out);
    }
    fflush(invocation->out.file);
    /* A signal ends the sleep, unless it came just before, or to another thread. */
    while (!cancel_requested(invocation->cancel))
        poll(NULL, 0, (int)(SECOND / MILLISECOND));
    return true;
}

/* A name that the swarm lacks is a mistake, unless it is the project's, or is being monitored. */
static bool check_names(const StackCommand *command, const Snapshot *cluster, const json_t *names,
                        GError **error)
{
    const Options *options = command->invocation->options;
    JSON_EACH (name, command->project || options->check || options->watch ? NULL : names)
        if (!stack_check_exists(cluster, json_string_value(name), error))
            return false;
    return true;
}

static json_t *look(StackCommand *command, const StackChoice *choice)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Snapshot) cluster = stacks_read(command->engine, choice, 0, &error);
    if (cluster && check_names(command, cluster, choice->names, &error))
        return status_of(cluster, choice);
    stack_command_report(command, error);
    return NULL;
}

ExitStatus verb_status(const Invocation *invocation)
{
    const Options *options = invocation->options;
    g_auto(StackCommand) command = stack_command_new(invocation);
    if (!stack_command_name(&command) || !stack_command_connect(&command))
        return EXIT_FAILED;
    json_auto_t *names = stack_command_names(&command);
    const StackChoice choice = {names, .others = !invocation->stack};
    if (options->listen)
        return serve_status(&command, &choice) ? EXIT_DONE : EXIT_FAILED;
    json_auto_t *status = look(&command, &choice);
    if (!status)
        return EXIT_FAILED;

    if (options->watch)
        watch(&command, &choice, status);
    else if (options->json)
        console_print_json(&invocation->out, status);
    else if (options->check)
        status_print_verdict(&invocation->out, status);
    else
        print_text(&invocation->out, status);
    return options->check && !json_flag(status, "healthy") ? EXIT_CHANGES : EXIT_DONE;
}
