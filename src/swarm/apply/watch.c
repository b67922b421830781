/* Watching all of a plan's services at once, until each has settled or failed. */
#include "swarm/apply/internal.h"

#include "docker/logs.h"
#include "swarm/apply/read_cluster.h"
#include "swarm/spec/service.h"

/* Long enough for the managers to elect a new leader. */
#define OUTAGE_TIMEOUT (30 * SECOND)

/* How long new tasks must stay up, unless the variable says otherwise. */
#define STABILITY_WATCH "5s"
#define STABILITY_VARIABLE "BERTH_STABILITY_WATCH"

enum { LOG_LINES = 10 };

struct Watch {
    ApplyRun *run;
    GPtrArray *rollouts;
    GHashTable *by_name;
    GHashTable *reported;
    Snapshot *snapshot; /* the latest */
    int64_t stability;
};

static void append_logs(const Watch *watch, const json_t *task, GString *message)
{
    const json_t *node = snapshot_node(watch->snapshot, json_text(task, "NodeID"));
    if (!*json_text(task, "Status.ContainerStatus.ContainerID") || !node_is_up(node))
        return;
    g_autoptr(GString) logs = g_string_new(NULL);
    engine_ask_logs(watch->run->engine, object_id(task), LOG_LINES, logs);
    engine_run(watch->run->engine);

    g_auto(GStrv) lines = g_strsplit(g_strchomp(logs->str), "\n", -1);
    if (*lines)
        g_string_append(message, "\nits last log lines:");
    for (char **line = lines; *line; line++)
        g_string_append_printf(message, "\n| %s", g_strchomp(*line));
}

static void report(const Watch *watch, const Rollout *rollout, const char *preface)
{
    if (!g_hash_table_add(watch->reported, (Rollout *)rollout))
        return;
    const Wanted *wanted = desired_find(watch->run->plan->desired, KIND_SERVICE, rollout->name);
    g_autoptr(GString) message = g_string_new(preface);
    g_string_append(message, rollout->summary);
    bool log_withheld = false;
    if (rollout->culprit) {
        g_autofree char *trouble = task_describe_trouble(watch->snapshot, rollout->culprit);
        g_string_append_printf(message, ": %s", trouble);
        /* Without the files, a secret that the task has logged could not be blanked out. */
        log_withheld =
            (!wanted || wanted->exact) && json_at(rollout->culprit, "Spec.ContainerSpec.Secrets");
        if (!log_withheld)
            append_logs(watch, rollout->culprit, message);
    }
    Diagnosis diagnosis = {rollout->state == ROLLOUT_FAILED ? PROBLEM_ROLLOUT_FAILED
                                                            : PROBLEM_TIMEOUT,
                           log_withheld ? REMEDY_READ_LOGS : REMEDY_NONE};
    if (rollout->paused && !watch->run->plan->standalone)
        diagnosis.remedy = log_withheld ? REMEDY_READ_LOGS_AND_RESUME : REMEDY_RESUME_AFTER_FAILURE;
    diagnose_as(watch->run->failures, SEVERITY_ERROR, diagnosis,
                wanted ? wanted->position : NOWHERE, rollout->name, "%s", message->str);
}

/* Reads until the engine answers, or has been silent for too long. */
static bool look(Watch *watch, int64_t delay)
{
    const ApplyRun *run = watch->run;
    int64_t give_up = MIN(clock_now() + OUTAGE_TIMEOUT, run->deadline);
    for (;; delay = SECOND) {
        const Reading reading = {READ_SERVICES | READ_TASKS | READ_NODES, run->plan->desired->stack,
                                 .own_services = true, .delay = delay,
                                 .service = run->plan->standalone};
        g_autoptr(Snapshot) snapshot = snapshot_new(engine_api(run->engine));
        g_autoptr(GError) error = NULL;
        if (engine_read(run->engine, &reading, snapshot, &error)) {
            snapshot_free(watch->snapshot);
            watch->snapshot = g_steal_pointer(&snapshot);
            return true;
        }
        if (error->code == ERROR_CANCELLED || clock_now() >= give_up) {
            diagnose_as(run->failures, SEVERITY_ERROR, DIAGNOSIS(error_diagnosis(error).code),
                        NOWHERE, NULL,
                        "%s; Swarm goes on with the rollout, and apply would watch it again",
                        error->message);
            return false;
        }
    }
}

/* Returns whether there is more to wait for. */
static bool judge(const Watch *watch, GHashTable *awaited, bool is_last, int64_t now)
{
    bool waiting = false, moving = false, failed = false;
    int64_t last_start = 0;
    g_autoptr(Census) census = census_new(watch->snapshot);
    EACH (Rollout, rollout, watch->rollouts) {
        rollout_observe(rollout, census, now);
        waiting |=
            rollout->state == ROLLOUT_WAITING && g_hash_table_contains(awaited, rollout->name);
        moving |= rollout->state == ROLLOUT_WAITING && rollout->moving;
        failed |= rollout->state == ROLLOUT_FAILED;
        last_start = MAX(last_start, rollout->last_start);
    }
    int64_t watch_left = is_last && last_start && !waiting && !failed
                             ? MAX(watch->stability - (now - last_start), 0)
                             : 0;
    const Observer *observer = &watch->run->options->observer;
    if (observer->observed)
        observer->observed(watch->run->plan->desired->stack, watch->rollouts, watch_left,
                           observer->data);

    /* At once, since Swarm soon removes an old task, and its log with it. */
    EACH (const Rollout, rollout, watch->rollouts)
        if (rollout->state == ROLLOUT_FAILED)
            report(watch, rollout, "");

    /* After a failure the result is known, but an update or a rollback is watched until it ends. */
    return failed ? moving : waiting || watch_left;
}

static void report_time_limit(const Watch *watch)
{
    g_autofree char *limit = duration_format(watch->run->options->timeout);
    g_autofree char *preface = g_strdup_printf("the time limit of %s passed, and ", limit);
    EACH (const Rollout, rollout, watch->rollouts)
        if (rollout->state == ROLLOUT_WAITING)
            report(watch, rollout, preface);
    if (!watch->run->failures->errors)
        diagnose_as(watch->run->failures, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_TIMEOUT), NOWHERE, NULL,
                    "%sthe new tasks had not yet been seen to stay up", preface);
}

static void rollout_release(void *rollout)
{
    rollout_free(rollout);
}

Watch *watch_new(ApplyRun *run)
{
    Watch *watch = g_new(Watch, 1);
    *watch = (Watch){run, g_ptr_array_new_with_free_func(rollout_release),
                     g_hash_table_new(g_str_hash, g_str_equal), g_hash_table_new(NULL, NULL)};
    const char *stability = g_getenv(STABILITY_VARIABLE);
    if (!duration_parse(stability && *stability ? stability : STABILITY_WATCH, &watch->stability) ||
        watch->stability < 0)
        diagnose_as(run->failures, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_INVALID_INPUT), NOWHERE, NULL,
                    STABILITY_VARIABLE " is \"%s\", which is not a duration such as 30s",
                    stability);
    return watch;
}

void watch_free(Watch *watch)
{
    g_ptr_array_unref(watch->rollouts);
    g_hash_table_unref(watch->by_name);
    g_hash_table_unref(watch->reported);
    snapshot_free(watch->snapshot);
    g_free(watch);
}

json_t *watch_failed(const Watch *watch)
{
    json_t *failed = json_object();
    EACH (const Rollout, rollout, watch->rollouts)
        if (rollout->state == ROLLOUT_FAILED)
            json_object_set(
                failed, rollout->name,
                json_at(snapshot_find(watch->snapshot, KIND_SERVICE, rollout->name), "Spec"));
    return failed;
}

static void add_rollout(const Watch *watch, const char *name, Need need)
{
    Rollout *rollout = g_hash_table_lookup(watch->by_name, name);
    if (!rollout) {
        rollout = rollout_new(watch->run->plan->snapshot, name,
                              json_object_get(watch->run->written, name));
        g_ptr_array_add(watch->rollouts, rollout);
        g_hash_table_insert(watch->by_name, rollout->name, rollout);
    }
    rollout->must_complete |= need == NEED_COMPLETED;
}

void watch_until(Watch *watch, const StageWait *wait, bool is_last)
{
    /* Even --detach must not start a service before its migration has completed. */
    g_autoptr(GHashTable) awaited = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const ServiceWait, item, wait->services)
        if (!watch->run->options->detach || item->need == NEED_COMPLETED || item->always) {
            g_hash_table_add(awaited, item->service);
            add_rollout(watch, item->service, item->need);
        }

    for (int64_t delay = 0; g_hash_table_size(awaited);) {
        int64_t asked = clock_now() + delay;
        if (!look(watch, delay) || !judge(watch, awaited, is_last, clock_now()))
            break;
        if (clock_now() >= watch->run->deadline) {
            report_time_limit(watch);
            break;
        }
        /* A large stack takes long to list, and the manager is busy with the rollout. */
        delay = CLAMP(2 * (clock_now() - asked), POLL_INTERVAL, 2 * SECOND);
    }
}
