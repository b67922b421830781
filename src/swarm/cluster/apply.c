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
    [MOVE_FOUND] = {try_found, "found the swarm", NULL},
    [MOVE_ANNOUNCE] = {try_settle, "note it in the swarm", NULL},
    [MOVE_JOIN] = {try_arrive, "join the swarm", "joined"},
    [MOVE_PROMOTE] = {try_promote, "promote it", "promoted"},
    [MOVE_UPDATE] = {try_update, "update it", "updated"},
    [MOVE_SETTLE] = {try_settle, "update it", "updated"},
    [MOVE_DRAIN] = {try_drain, "drain it", NULL},
    [MOVE_EVACUATE] = {try_evacuate, "move its tasks", "drained"},
    [MOVE_DEMOTE] = {try_demote, "demote it", "demoted"},
    [MOVE_LEAVE] = {try_leave, "leave the swarm", "left"},
    [MOVE_REMOVE] = {try_remove, "remove it", "removed"},
};

/* What a manager says during an election, or when another write came first. */
static bool is_passing(const GError *error)
{
    return engine_error_has(error, CAUSE_OUT_OF_SEQUENCE | CAUSE_ELECTION) &&
           !engine_error_has(error, CAUSE_QUORUM);
}

static void tell(const ClusterRun *run, const char *word, const Machine *machine, const char *wait)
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
        diagnose_as(run->failures, SEVERITY_ERROR, diagnosis,
                    cluster_file_position(run->survey->file, machine ? machine->wanted : NULL, ""),
                    machine ? machine->name : "swarm", "cannot %s: %s", verb, error->message);
    return false;
}

static bool persist(ClusterRun *run, const Procedure *procedure, Machine *machine)
{
    int64_t started = clock_now(), answered = started;
    bool told = false;
    for (int64_t pause = FIRST_PAUSE;; pause = MIN(2 * pause, LONGEST_PAUSE)) {
        g_autoptr(GError) error = NULL;
        Try try = procedure->attempt(run, machine, &error);
        if (try == TRY_DONE)
            tell(run, procedure->done, machine, NULL);
        if (try >= TRY_DONE)
            return true;

        int64_t now = clock_now();
        answered = try == TRY_AGAIN ? now : answered;
        if (try == TRY_FAILED && (!is_passing(error) || now - answered > ELECTION_TIMEOUT))
            return report(run, procedure->verb, machine, error);
        if (now > run->deadline) {
            g_prefix_error(&error, "the time is up, while waiting%s",
                           try == TRY_AGAIN ? " for " : ": ");
            return report(run, procedure->verb, machine, error);
        }
        if (try == TRY_AGAIN && !told && now - started > QUIET_WAIT) {
            tell(run, "waiting", machine, error->message);
            told = true;
        }
        g_usleep((gulong)(pause / 1000));
    }
}

static bool welcome(ClusterRun *run, Machine *machine)
{
    const Procedure *join = &procedures[MOVE_JOIN];
    return machine->error ? report(run, join->verb, machine, machine->error)
                          : persist(run, join, machine);
}

/* Workers join together. Managers join in turn, since each one changes the quorum. */
static void join_all(ClusterRun *run, const GPtrArray *moves)
{
    g_autoptr(GPtrArray) workers = g_ptr_array_new();
    g_autoptr(GPtrArray) managers = g_ptr_array_new();
    EACH (const Move, move, moves)
        if (move->type == MOVE_JOIN)
            g_ptr_array_add(machine_wants(move->machine, "manager") ? managers : workers,
                            move->machine);
    if (!persist(run, &(Procedure){try_invite, "read the join tokens"}, run->manager))
        return;

    Threads *batch = batch_start(workers, join_swarm, run);
    EACH (Machine, manager, managers) {
        join_swarm(manager, run);
        if (!welcome(run, manager))
            break;
    }
    threads_finish(batch);
    EACH (Machine, worker, workers)
        welcome(run, worker);
}

static void make_move(ClusterRun *run, const Move *move, const GPtrArray *moves)
{
    if (move->type == MOVE_JOIN) {
        if (!run->invitation)
            join_all(run, moves);
    } else if (persist(run, &procedures[move->type], move->machine) && move->type == MOVE_FOUND) {
        persist(run, &(Procedure){try_arrive, "found the swarm", "founded"}, move->machine);
    }
}

bool cluster_apply(ClusterPlan *plan, const ClusterApplyOptions *options, Diagnostics *failures)
{
    g_assert(!plan->problems->errors && !failures->errors);
    int64_t now = clock_now();
    ClusterRun run = {
        .survey = plan->survey,
        .options = options,
        .deadline = options->timeout ? now + MIN(options->timeout, INT64_MAX - now) : INT64_MAX,
        .failures = failures,
        .manager = plan->survey->manager,
    };
    EACH (const Move, move, plan->moves) {
        if (!failures->errors)
            make_move(&run, move, plan->moves);
        /* Those that did join belong in the roster, which no later plan could fill in. */
        else if (move->type == MOVE_SETTLE && run.invitation)
            (void)try_settle(&run, NULL, NULL);
    }
    json_decref(run.invitation);
    if (failures->errors)
        diagnose_as(failures, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_INCOMPLETE), NOWHERE, NULL,
                    "not every change was made; running the command again takes up the rest");
    return !failures->errors;
}
