#include "cli/stack_command.h"

#include "cli/passthrough.h"
#include "image/credentials.h"
#include "swarm/nodes/reach.h"
#include "swarm/plan/jobs.h"
#include "swarm/spec/service.h"
#include "swarm/stack/one_off.h"
#include "swarm/stack/tasks.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

typedef struct {
    StackCommand *command;
    const Snapshot *snapshot;
    int write_failure; /* an errno */
} TaskVerb;

/* A reader that goes away must not end a migration halfway. */
static void on_output(const FramePiece *piece, void *data)
{
    TaskVerb *verb = data;
    int failure = passthrough_write(piece);
    if (failure && failure != EPIPE && failure != EINTR)
        verb->write_failure = failure;
}

static bool attach(const json_t *task, void *data, GError **error)
{
    const TaskVerb *verb = data;
    const StackCommand *command = verb->command;
    g_autoptr(NodeEngines) engines =
        node_engines_new(command->engine, command->settings, stack_command_cluster_file(command));
    json_auto_t *unlisted = json_pack("{ss}", "ID", json_text(task, "NodeID"));
    const json_t *node = snapshot_node(verb->snapshot, object_id(unlisted)) ?: unlisted;
    Engine *engine = node_engine(engines, node, error);
    g_autoptr(Session) session =
        engine ? session_attach(engine, task_container(task), error) : NULL;
    return session &&
           passthrough_relay(session, true, command->invocation->cancel, error) != EXIT_FAILED;
}

/* Without a command, the service's own runs, which for a server would never end. */
static bool check_job(StackCommand *command, const Snapshot *snapshot, const json_t *service,
                      GError **error)
{
    const json_t *spec = json_at(service, "Spec");
    if (!service_is_job(spec) && (!service_runs_once(spec) || job_is_active(snapshot, service)))
        return fail(error, ERROR_INVALID, "%s is not a job, so give a command after \"--\"",
                    object_name(service));
    if (service_task_count(spec, snapshot->nodes) > 1)
        diagnose(command->found, SEVERITY_WARNING, NOWHERE, object_name(service),
                 "this runs one task of the job; berth restart --only runs all of them");
    return true;
}

/* The earlier runs of a stored job, if it may run once more now. */
static GPtrArray *prepare_run(Engine *engine, Snapshot *snapshot, const char *stack,
                              const json_t *job, GError **error)
{
    if (!runs_read(engine, stack, snapshot, error))
        return NULL;
    const JobSettings settings = job_settings(json_at(job, "Spec"));
    json_auto_t *by_job = runs_by_job(snapshot);
    g_autoptr(GPtrArray) runs = runs_judge(snapshot, json_object_get(by_job, object_name(job)));
    const JobRun *active = settings.overlap ? NULL : runs_find_active(snapshot, runs);
    if (active) {
        fail_as(error, ERROR_REFUSED, DIAGNOSIS(PROBLEM_IN_USE),
                "the run %s has not ended, and this job's runs may not overlap; to end it, remove "
                "it with docker service rm",
                object_name(active->service));
        return NULL;
    }
    runs_tidy(engine, snapshot, runs, settings.keep);
    return g_steal_pointer(&runs);
}

static bool find_credentials(const StackCommand *command, const json_t *service, char **auth,
                             GError **error)
{
    g_autoptr(Image) image = image_parse(json_text(service, "Spec." PATH_IMAGE), error);
    return image && credentials_for_image(command->settings, image, auth, error);
}

static void warn_of_input(StackCommand *command)
{
    int waiting = 0;
    if (!isatty(STDIN_FILENO) && ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting)
        diagnose_warning(command->found, NOWHERE,
                         "a task does not get berth's stdin; berth exec passes it on");
}

static int run_task(StackCommand *command, const char *stack, const json_t *words, GError **error)
{
    const Invocation *invocation = command->invocation;
    const Options *options = invocation->options;
    g_autoptr(Snapshot) snapshot = stack_read_tasks(command->engine, stack, error);
    const json_t *service =
        snapshot ? stack_find_service(snapshot, stack, invocation->service, error) : NULL;
    g_autofree char *auth = NULL;
    if (!service || (json_is_blank(words) && !check_job(command, snapshot, service, error)) ||
        (options->with_registry_auth && !find_credentials(command, service, &auth, error)))
        return EXIT_FAILED;
    bool is_run = json_is_blank(words) && job_is_stored(json_at(service, "Spec"));
    g_autoptr(GPtrArray) earlier =
        is_run ? prepare_run(command->engine, snapshot, stack, service, error) : NULL;
    if (is_run && !earlier)
        return EXIT_FAILED;
    warn_of_input(command);
    stack_command_report(command, NULL);
    one_off_clear(command->engine);

    TaskVerb verb = {command, snapshot};
    int64_t timeout = options_duration(options->task_timeout,
                                       is_run ? job_settings(json_at(service, "Spec")).timeout : 0);
    const RunStart start = {runs_now(snapshot), true, timeout, earlier};
    const OneOff one_off = {words,           auth,
                            command->author, timeout,
                            on_output,       .attach = options->tty ? attach : NULL,
                            .data = &verb,   .kept = is_run ? &start : NULL};
    int status = 0;
    bool ran = one_off_run(command->engine, snapshot, service, &one_off, &status, command->found);
    if (verb.write_failure)
        ran = fail(error, ERROR_INVALID, "cannot write the output: %s",
                   g_strerror(verb.write_failure));
    if (!ran && cancel_requested(invocation->cancel))
        return STATUS_INTERRUPTED;
    return ran || status ? status : EXIT_FAILED;
}

ExitStatus verb_task(const Invocation *invocation)
{
    g_auto(StackCommand) command = stack_command_new(invocation);
    g_autoptr(GError) error = NULL;
    if (invocation->options->tty && invocation->options->task_timeout)
        fail(&error, ERROR_INVALID, "--tty and --timeout do not go together");
    else if (invocation->options->tty && !passthrough_has_terminal())
        fail(&error, ERROR_INVALID, "--tty needs a terminal as both stdin and stdout");
    json_auto_t *words = error ? NULL : passthrough_command(invocation, &error);
    const char *stack = words ? stack_command_one(&command) : NULL;
    int status = stack ? run_task(&command, stack, words, &error) : EXIT_FAILED;
    stack_command_report(&command, error);
    return (ExitStatus)status;
}
