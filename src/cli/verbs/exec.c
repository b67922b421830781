#include "cli/stack_command.h"

#include "base/each.h"
#include "base/text.h"
#include "cli/passthrough.h"
#include "swarm/nodes/reach.h"
#include "swarm/stack/tasks.h"

#define LONGEST_LINE MIB

typedef struct {
    StackCommand *command;
    const Snapshot *snapshot;
    NodeEngines *engines;
    json_t *names; /* by task ID */
    ExecRequest request;
} Exec;

static Session *start(const Exec *exec, const json_t *task, GError **error)
{
    const json_t *node = snapshot_node(exec->snapshot, json_text(task, "NodeID"));
    Engine *engine = node_engine(exec->engines, node, error);
    return engine ? session_exec(engine, task_container(task), &exec->request, error) : NULL;
}

static const char *name_of(const Exec *exec, const json_t *task)
{
    return json_string_value(json_object_get(exec->names, object_id(task)));
}

/* An engine has no way to signal an exec. */
static int interrupted(const Exec *exec)
{
    diagnose_as(exec->command->found, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_INTERRUPTED), NOWHERE,
                NULL, "interrupted; the command may still run in its container");
    return STATUS_INTERRUPTED;
}

static int exec_in_one(const Exec *exec, const json_t *task, GError **error)
{
    g_autoptr(Session) session = start(exec, task, error);
    if (!session)
        return EXIT_FAILED;
    int status = passthrough_relay(session, exec->request.terminal,
                                   exec->command->invocation->cancel, error);
    if (status)
        return status == STATUS_INTERRUPTED ? interrupted(exec) : status;
    return session_exit_status(session, &status, error) ? status : EXIT_FAILED;
}

/* One task's output under --all. */
typedef struct {
    const Invocation *invocation;
    const char *name;
    const int *width;
    GString *lines[2]; /* of stdout and stderr, while they have no end */
} Prefixed;

static void prefixed_free(void *data)
{
    Prefixed *output = data;
    for (size_t i = 0; i < G_N_ELEMENTS(output->lines); i++)
        g_string_free(output->lines[i], TRUE);
    g_free(output);
}

static void print_line(const Prefixed *output, bool is_error)
{
    const Console *console = is_error ? &output->invocation->err : &output->invocation->out;
    GString *line = output->lines[is_error];
    g_autofree char *valid = g_utf8_make_valid(line->str, (gssize)line->len);
    g_autofree char *text = text_without_colours(valid);
    console_print(console, STYLE_GREEN, "%-*s | ", *output->width, output->name);
    console_print(console, STYLE_PLAIN, "%s", text);
    console_end_line(console);
    g_string_truncate(line, 0);
}

static bool on_output(guint index, const FramePiece *piece, void *outputs)
{
    const Prefixed *output = each_item(outputs, index);
    bool is_error = piece->channel != CHANNEL_STDOUT;
    for (size_t i = 0; i < piece->size; i++) {
        if (piece->bytes[i] != '\n')
            g_string_append_c(output->lines[is_error], piece->bytes[i]);
        if (piece->bytes[i] == '\n' || output->lines[is_error]->len >= LONGEST_LINE)
            print_line(output, is_error);
    }
    return fflush(stdout) == 0;
}

static int report_failure(const Exec *exec, const char *name, const GError *error)
{
    diagnose_as(exec->command->found, SEVERITY_ERROR, error_diagnosis(error), NOWHERE, name, "%s",
                error->message);
    stack_command_report(exec->command, NULL);
    return EXIT_FAILED;
}

static int finish(const Exec *exec, Session *session, const Prefixed *output)
{
    for (size_t i = 0; i < G_N_ELEMENTS(output->lines); i++)
        if (output->lines[i]->len)
            print_line(output, i);
    int status = 0;
    g_autoptr(GError) error = NULL;
    if (!session_exit_status(session, &status, &error))
        return report_failure(exec, output->name, error);
    if (status)
        diagnose(exec->command->found, SEVERITY_ERROR, NOWHERE, output->name,
                 "the command exited with status %d", status);
    return status;
}

/* A node that cannot be reached does not stop the others. Returns the highest status. */
static int exec_in_all(const Exec *exec, const GPtrArray *tasks)
{
    const Invocation *invocation = exec->command->invocation;
    json_auto_t *nodes = json_array();
    EACH (const json_t, task, tasks)
        json_array_append(nodes, snapshot_node(exec->snapshot, json_text(task, "NodeID")));
    node_engines_connect(exec->engines, nodes);

    g_autoptr(GPtrArray) sessions = g_ptr_array_new_with_free_func((GDestroyNotify)session_free);
    g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func(prefixed_free);
    int highest = 0, width = 0;
    EACH (const json_t, task, tasks) {
        g_autoptr(GError) error = NULL;
        Session *session = start(exec, task, &error);
        if (!session && cancel_requested(invocation->cancel))
            return interrupted(exec);
        if (!session) {
            highest = report_failure(exec, name_of(exec, task), error);
            continue;
        }
        const Prefixed output = {
            invocation, name_of(exec, task), &width, {g_string_new(NULL), g_string_new(NULL)}};
        width = MAX(width, (int)strlen(output.name));
        g_ptr_array_add(sessions, session);
        g_ptr_array_add(outputs, g_memdup2(&output, sizeof output));
    }
    if (!sessions_relay(sessions, &(Relay){-1, on_output, NULL, invocation->cancel, outputs}))
        return cancel_requested(invocation->cancel) ? interrupted(exec) : STATUS_CLOSED_PIPE;
    EACH (Session, session, sessions) {
        int status = finish(exec, session, outputs->pdata[session_index]);
        highest = MAX(highest, status);
    }
    return highest;
}

static int exec_in_stack(StackCommand *command, const char *stack, const json_t *words,
                         GError **error)
{
    const Invocation *invocation = command->invocation;
    const Options *options = invocation->options;
    const TaskFilter filter = {g_ascii_strtoll(options->slot ?: "0", NULL, 10), options->node};
    g_autoptr(Snapshot) snapshot = stack_read_tasks(command->engine, stack, error);
    const json_t *service =
        snapshot ? stack_find_service(snapshot, stack, invocation->service, error) : NULL;
    g_autoptr(GPtrArray) tasks =
        service ? service_running_tasks(snapshot, service, &filter, error) : NULL;
    if (!tasks)
        return EXIT_FAILED;

    g_autoptr(NodeEngines) engines =
        node_engines_new(command->engine, command->settings, stack_command_cluster_file(command));
    json_auto_t *names = service_task_names(snapshot, service);
    bool terminal = !options->all && !options->no_tty && passthrough_has_terminal();
    const Exec exec = {
        command,
        snapshot,
        engines,
        names,
        {words, options->user, !options->all, terminal, passthrough_window(), g_getenv("TERM")}};
    return options->all ? exec_in_all(&exec, tasks) : exec_in_one(&exec, tasks->pdata[0], error);
}

static bool check_options(const Options *options, GError **error)
{
    if (options->slot && !g_ascii_strtoll(options->slot, NULL, 10))
        return fail(error, ERROR_INVALID, "--slot counts from 1");
    /* An empty one is usually a variable that was not set, and must not mean root. */
    if (options->user && !(*options->user && g_utf8_validate(options->user, -1, NULL)))
        return fail(error, ERROR_INVALID, "--user takes USER or USER:GROUP, by name or number");
    return true;
}

ExitStatus verb_exec(const Invocation *invocation)
{
    g_auto(StackCommand) command = stack_command_new(invocation);
    g_autoptr(GError) error = NULL;
    json_auto_t *words =
        check_options(invocation->options, &error) ? passthrough_command(invocation, &error) : NULL;
    const char *stack = words ? stack_command_one(&command) : NULL;
    int status = stack ? exec_in_stack(&command, stack, words, &error) : EXIT_FAILED;
    stack_command_report(&command, error);
    return (ExitStatus)status;
}
