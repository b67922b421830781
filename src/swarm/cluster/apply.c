#include "swarm/cluster/apply_internal.h"

#include "docker/errors.h"

#define FIRST_PAUSE (10 * MILLISECOND)
#define LONGEST_PAUSE (250 * MILLISECOND)
#define QUIET_WAIT (1 * SECOND)
#define ELECTION_TIMEOUT (40 * SECOND)

typedef struct {
    Attempt *attempt;
    const char *verb, *done;
} Procedure;

static const Procedure procedures[] = {
    [CLUSTER_INIT] = {try_init, "found the swarm", NULL},
    [CLUSTER_MARK_JOINING] = {try_update_swarm, "note it in the swarm", NULL},
    [CLUSTER_JOIN] = {try_await_join, "join the swarm", "joined"},
    [CLUSTER_PROMOTE] = {try_promote, "promote it", "promoted"},
    [CLUSTER_UPDATE_NODE] = {try_update_node, "update it", "updated"},
    [CLUSTER_UPDATE_SWARM] = {try_update_swarm, "update it", "updated"},
    [CLUSTER_DRAIN] = {try_drain, "drain it", NULL},
    [CLUSTER_AWAIT_DRAIN] = {try_await_drain, "move its tasks", "drained"},
    [CLUSTER_AWAIT_STARTS] = {try_await_starts, "start its tasks", NULL},
    [CLUSTER_DEMOTE] = {try_demote, "demote it", "demoted"},
    [CLUSTER_LEAVE] = {try_leave, "leave the swarm", "left"},
    [CLUSTER_REMOVE] = {try_remove, "remove it", "removed"},
};

/* What a manager says during an election, or when another write came first. */
static bool is_temporary(const GError *error)
{
    return engine_error_has(error, CAUSE_OUT_OF_SEQUENCE | CAUSE_ELECTION) &&
           !engine_error_has(error, CAUSE_QUORUM);
}

static void report_progress(const ClusterRun *run, const char *word, const Machine *machine,
                            const char *wait)
{
    g_autofree char *what = g_strconcat(machine ? "node " : "swarm", machine ? machine->name : "",
                                        wait ? ": for " : NULL, wait, NULL);
    if (word && run->options->progress)
        run->options->progress(word, what, run->options->data);
}

static bool report(const ClusterRun *run, const char *verb, const Machine *machine,
                   const GError *error)
{
    Diagnosis diagnosis = error_diagnosis(error);
    diagnosis.remedy =
        engine_error_has(error, CAUSE_NEEDS_ADVERTISE) ? REMEDY_SET_ADVERTISE : REMEDY_NONE;
    if (error->code == ERROR_CANCELLED)
        diagnose_failure(run->failures, NOWHERE, error);
    else
        diagnose_as(
            run->failures, SEVERITY_ERROR, diagnosis,
            cluster_file_position(run->inventory->file, machine ? machine->wanted : NULL, ""),
            machine ? machine->name : "swarm", "cannot %s: %s", verb, error->message);
    return false;
}

static bool retry(ClusterRun *run, const Procedure *procedure, Machine *machine)
{
    int64_t started = clock_now(), answered = started;
    bool told = false;
    for (int64_t pause = FIRST_PAUSE;; pause = MIN(2 * pause, LONGEST_PAUSE)) {
        g_autoptr(GError) error = NULL;
        Try try = procedure->attempt(run, machine, &error);
        if (try == TRY_DONE)
            report_progress(run, procedure->done, machine, NULL);
        if (try >= TRY_DONE)
            return true;

        int64_t now = clock_now();
        answered = try == TRY_AGAIN ? now : answered;
        if (try == TRY_FAILED && (!is_temporary(error) || now - answered > ELECTION_TIMEOUT))
            return report(run, procedure->verb, machine, error);
        if (now > run->deadline) {
            g_prefix_error(&error, "the time is up, while waiting%s",
                           try == TRY_AGAIN ? " for " : ": ");
            return report(run, procedure->verb, machine, error);
        }
        if (try == TRY_AGAIN && !told && now - started > QUIET_WAIT) {
            report_progress(run, "waiting", machine, error->message);
            told = true;
        }
        g_usleep((gulong)(pause / 1000));
    }
}

static bool finish_join(ClusterRun *run, Machine *machine)
{
    const Procedure *join = &procedures[CLUSTER_JOIN];
    return machine->error ? report(run, join->verb, machine, machine->error)
                          : retry(run, join, machine);
}

/* Workers join together. Managers join in turn, since each one changes the quorum. */
static void join_all(ClusterRun *run, const GPtrArray *steps)
{
    g_autoptr(GPtrArray) workers = g_ptr_array_new();
    g_autoptr(GPtrArray) managers = g_ptr_array_new();
    EACH (const ClusterStep, step, steps)
        if (step->type == CLUSTER_JOIN)
            g_ptr_array_add(machine_wants(step->machine, "manager") ? managers : workers,
                            step->machine);
    if (!retry(run, &(Procedure){try_read_tokens, "read the join tokens"}, run->manager))
        return;

    Threads *batch = batch_start(workers, join_swarm, run);
    EACH (Machine, manager, managers) {
        join_swarm(manager, run);
        if (!finish_join(run, manager))
            break;
    }
    threads_finish(batch);
    EACH (Machine, worker, workers)
        finish_join(run, worker);
}

static void run_step(ClusterRun *run, const ClusterStep *step, const GPtrArray *steps)
{
    if (step->type == CLUSTER_JOIN) {
        if (!run->join_info)
            join_all(run, steps);
    } else if (retry(run, &procedures[step->type], step->machine) && step->type == CLUSTER_INIT) {
        retry(run, &(Procedure){try_await_join, "found the swarm", "founded"}, step->machine);
    }
}

bool cluster_apply(ClusterPlan *plan, const ClusterApplyOptions *options, Diagnostics *failures)
{
    g_assert(!plan->problems->errors && !failures->errors);
    int64_t now = clock_now();
    ClusterRun run = {
        .inventory = plan->inventory,
        .options = options,
        .deadline = options->timeout ? now + MIN(options->timeout, INT64_MAX - now) : INT64_MAX,
        .failures = failures,
        .manager = plan->inventory->manager,
    };
    EACH (const ClusterStep, step, plan->steps) {
        if (!failures->errors)
            run_step(&run, step, plan->steps);
        /* Those that did join belong in the roster, which no later plan could fill in. */
        else if (step->type == CLUSTER_UPDATE_SWARM && run.join_info)
            (void)try_update_swarm(&run, NULL, NULL);
    }
    json_decref(run.join_info);
    if (failures->errors)
        diagnose_as(failures, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_INCOMPLETE), NOWHERE, NULL,
                    "not every change was made; running the command again takes up the rest");
    return !failures->errors;
}
