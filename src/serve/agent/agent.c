#include "serve/agent/agent.h"

#include "base/text.h"
#include "serve/agent/assignment.h"
#include "serve/agent/exit_events.h"
#include "serve/agent/gc.h"
#include "serve/agent/worker.h"

/* A task that is to stop first finishes the connections that it has, for so long at most. */
#define DRAIN_LIMIT (5 * SECOND)
#define DRAIN_GLANCE (20 * MILLISECOND)

/* So that a clock that was set, or a machine that slept, is noticed. */
#define LONGEST_SLEEP MINUTE

struct Agent {
    Loop *loop;
    State *state;
    Runtime *runtime;
    Balancer *balancer;
    Sweeper *sweeper;
    Exits *exits;
    GHashTable *duties; /* by task ID */
    json_t *reports;    /* by task ID, the last {"State", "Report"} that is not yet committed */
    Timer *tick;
    bool failing; /* its last commit did */
};

/* A task that has a worker. */
typedef struct {
    Agent *agent;
    char *task_id, *service_id;
    json_t *networks; /* as in its order */
    Worker *worker;
    Timer *drain;
    int64_t drain_until; /* 0 until it is to stop */
} Duty;

static void duty_free(void *data)
{
    Duty *duty = data;
    g_free(duty->task_id);
    g_free(duty->service_id);
    json_decref(duty->networks);
    timer_free(duty->drain);
    g_free(duty);
}

static void set_tick(const Agent *agent)
{
    int64_t left = CLAMP(agent->state->wake - g_get_real_time(), 0, LONGEST_SLEEP / 1000) * 1000;
    timer_set(agent->tick, agent->failing ? SECOND : json_is_blank(agent->reports) ? left : 0);
}

static bool commit_reports(Agent *agent, GError **error)
{
    /* One that is behind what the manager knows, as after a restart, is refused. */
    JSON_EACH_MEMBER (id, said, agent->reports)
        manager_report_task(agent->state->manager, id, json_text(said, "State"),
                            json_at(said, "Report"), NULL);
    if (!state_commit(agent->state, error))
        return false;
    json_object_clear(agent->reports);
    return true;
}

static void on_tick(void *data)
{
    Agent *agent = data;
    g_autoptr(GError) error = NULL;
    bool committed = commit_reports(agent, &error);
    if (!committed && !agent->failing)
        loop_warn(agent->loop, "%s; tasks stay as they are until that works again", error->message);
    agent->failing = !committed;
    set_tick(agent);
}

static void on_report(json_t *said, void *data)
{
    const Duty *duty = data;
    json_object_set(duty->agent->reports, duty->task_id, said);
    /* A replica that has fallen ill is taken out even if the disk is full. */
    if (!json_at(said, "Report.Ingress"))
        balancer_offer(duty->agent->balancer, duty->service_id, duty->task_id, NULL);
    set_tick(duty->agent);
}

static void on_worker_end(void *data)
{
    const Duty *duty = data;
    Agent *agent = duty->agent;
    JSON_EACH (network, duty->networks)
        if (!manager_find(agent->state->manager, KIND_NETWORK, object_id(network), NULL))
            sweeper_request(agent->sweeper);
    g_hash_table_remove(agent->duties, duty->task_id);
}

static void drain(void *data)
{
    const Duty *duty = data;
    if (balancer_is_using(duty->agent->balancer, duty->task_id) && clock_now() < duty->drain_until)
        timer_set(duty->drain, DRAIN_GLANCE);
    else
        worker_stop(duty->worker);
}

static void dismiss(Duty *duty)
{
    balancer_offer(duty->agent->balancer, duty->service_id, duty->task_id, NULL);
    if (duty->drain_until)
        return;
    duty->drain_until = clock_now() + DRAIN_LIMIT;
    drain(duty);
}

static Duty *take_up(Agent *agent, const json_t *task)
{
    json_t *order = order_new(agent->state, task);
    Duty *duty = g_new(Duty, 1);
    *duty = (Duty){agent, g_strdup(object_id(task)), g_strdup(json_text(task, "ServiceID")),
                   json_deep_copy(json_at(order, "Networks")),
                   .drain = timer_new(agent->loop, drain, duty)};
    g_hash_table_insert(agent->duties, duty->task_id, duty);
    duty->worker = worker_start(agent->loop, agent->runtime, order,
                                &(WorkerObserver){on_report, on_worker_end, duty});
    return duty;
}

static void follow_task(Agent *agent, const json_t *task)
{
    const char *id = object_id(task), *state = json_text(task, "State");
    const char *desired = json_text(task, "DesiredState");
    bool is_ours =
        g_strv_contains(WORDS("assigned", "preparing", "ready", "starting", "running"), state);
    Duty *duty = g_hash_table_lookup(agent->duties, id);
    /* Without a worker, a report can only be its last. */
    if (!duty && is_ours && !json_object_get(agent->reports, id) &&
        !cancel_requested(&agent->loop->closing))
        duty = take_up(agent, task);
    if (!duty || duty->drain_until)
        return;

    if (!is_ours || !order_is_wanted(task)) {
        dismiss(duty);
    } else if (!g_str_equal(desired, "ready")) {
        const json_t *said = json_object_get(agent->reports, id) ?: task;
        balancer_offer(agent->balancer, duty->service_id, id, json_at(said, "Report.Ingress"));
        worker_allow_start(duty->worker);
    }
}

static void follow(const json_t *changes, void *data)
{
    Agent *agent = data;
    JSON_EACH_MEMBER (id, entry, changes) {
        if (json_text_is(entry, "Collection", "tasks"))
            follow_task(agent, json_at(entry, "Record"));
        else if (json_is_null(entry) || json_text_is(entry, "Collection", "services"))
            balancer_publish(agent->balancer, id, json_at(entry, "Record.Endpoint.Ports"));
        if (json_is_null(entry))
            sweeper_request(agent->sweeper);
    }
    set_tick(agent);
}

static void on_exit_seen(const char *task_id, void *data)
{
    const Agent *agent = data;
    const Duty *duty = g_hash_table_lookup(agent->duties, task_id);
    if (duty)
        worker_wake(duty->worker);
}

static gboolean is_on_network(G_GNUC_UNUSED void *task_id, void *duty, void *id)
{
    JSON_EACH (network, ((const Duty *)duty)->networks)
        if (g_str_equal(object_id(network), id))
            return true;
    return false;
}

static bool is_kept(const char *id, void *data)
{
    const Agent *agent = data;
    const Manager *manager = agent->state->manager;
    return agent->state->broken || manager_has_task(manager, id) ||
           manager_find(manager, KIND_NETWORK, id, NULL) ||
           g_hash_table_find(agent->duties, is_on_network, (char *)id);
}

Agent *agent_new(Loop *loop, State *state, Runtime *runtime, Balancer *balancer)
{
    Agent *agent = g_new(Agent, 1);
    *agent = (Agent){
        .loop = loop,
        .state = state,
        .runtime = runtime,
        .balancer = balancer,
        .sweeper = sweeper_new(loop, runtime, is_kept, agent),
        .exits = exits_watch(loop, runtime, on_exit_seen, agent),
        .duties = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, duty_free),
        .reports = json_object(),
        .tick = timer_new(loop, on_tick, agent),
    };
    on_tick(agent);
    state_follow(state, follow, agent);
    sweeper_request(agent->sweeper);
    return agent;
}

void agent_free(Agent *agent)
{
    if (!agent)
        return;
    sweeper_free(agent->sweeper);
    exits_free(agent->exits);
    g_hash_table_unref(agent->duties);
    json_decref(agent->reports);
    timer_free(agent->tick);
    g_free(agent);
}

void agent_close(Agent *agent)
{
    GHashTableIter duties;
    g_hash_table_iter_init(&duties, agent->duties);
    for (void *duty; g_hash_table_iter_next(&duties, NULL, &duty);)
        dismiss(duty);
}

bool agent_finish(Agent *agent, GError **error)
{
    return commit_reports(agent, error);
}
