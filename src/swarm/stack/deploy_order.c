/* Starts each stack once those before it have succeeded, and holds it back if one has not. */
#include "swarm/stack/deploy_internal.h"

#include "base/text.h"

/* Each polls the engine while it waits for its tasks. */
enum { PARALLEL_STACKS = 32 };

typedef struct Schedule Schedule;

typedef struct {
    Schedule *schedule;
    const Plan *plan;
    unsigned blockers;    /* earlier stacks that have not ended */
    GPtrArray *followers; /* of Turn */
    json_t *failed;       /* as keys, the stacks before it that have failed */
    DeployResult result;
} Turn;

struct Schedule {
    const Deploy *deploy;
    GQueue ready;
    unsigned active;
};

static void turn_free(void *data)
{
    Turn *turn = data;
    g_ptr_array_unref(turn->followers);
    json_decref(turn->failed);
    g_free(turn);
}

static void end_turn(Turn *turn, DeployResult result)
{
    const DeployOptions *options = turn->schedule->deploy->options;
    turn->result = result;
    if (result >= DEPLOY_ROLLED_BACK)
        json_object_set(turn->failed, turn->plan->desired->stack, json_true());
    EACH (Turn, follower, turn->followers) {
        json_object_update(follower->failed, turn->failed);
        if (--follower->blockers == 0)
            g_queue_push_tail(&turn->schedule->ready, follower);
    }
    if (options->ended)
        options->ended(turn->plan, result, options->data);
}

static void hold_back(Turn *turn)
{
    const Deploy *deploy = turn->schedule->deploy;
    const char *stack = turn->plan->desired->stack;
    json_auto_t *failed = json_sorted_keys(turn->failed);
    g_autofree char *names = json_join(failed, ", ");
    g_autofree char *message =
        *names ? g_strdup_printf("this stack was held back, as %s failed", names)
               : g_strdup("this stack was not started, as berth was interrupted");
    diagnostics_add(deploy->problems,
                    &(Diagnostic){SEVERITY_ERROR, NOWHERE, (char *)stack, message,
                                  PROBLEM_HELD_BACK, .stack = g_intern_string(stack)});
    end_turn(turn, DEPLOY_HELD_BACK);
}

static void start_ready(Schedule *schedule);

static void take_turn(void *data)
{
    Turn *turn = data;
    end_turn(turn, deploy_stack(turn->schedule->deploy, turn->plan));
    turn->schedule->active--;
    start_ready(turn->schedule);
}

static void start_ready(Schedule *schedule)
{
    const Deploy *deploy = schedule->deploy;
    while (schedule->active < PARALLEL_STACKS && schedule->ready.length) {
        Turn *turn = g_queue_pop_head(&schedule->ready);
        const Plan *plan = turn->plan;
        bool held = !json_is_blank(turn->failed) ||
                    (deploy->group->options.order && cancel_requested(deploy->options->cancel));
        bool watches = group_waits_for(deploy->group, plan);
        if (held && (plan_has_work(plan) || watches)) {
            hold_back(turn);
        } else if (!held && (plan->steps->len || watches)) {
            schedule->active++;
            engine_spawn(deploy->group->engine, take_turn, turn);
        } else {
            end_turn(turn, plan_has_changes(plan) ? DEPLOY_APPLIED : DEPLOY_UNCHANGED);
        }
    }
}

/* It counts as taken back only if nothing of it stays. */
static DeployResult result_of_all(const GPtrArray *turns)
{
    DeployResult worst = DEPLOY_UNCHANGED;
    bool any_applied = false;
    EACH (const Turn, turn, turns) {
        worst = MAX(worst, turn->result);
        any_applied |= turn->result == DEPLOY_APPLIED;
    }
    bool partial = worst == DEPLOY_HELD_BACK || (worst == DEPLOY_ROLLED_BACK && any_applied);
    return partial ? DEPLOY_FAILED : worst;
}

DeployResult deploy_in_order(const Deploy *deploy, const GPtrArray *plans)
{
    Schedule schedule = {deploy};
    g_autoptr(GPtrArray) turns = g_ptr_array_new_with_free_func(turn_free);
    g_autoptr(GHashTable) by_stack = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const Plan, plan, plans) {
        Turn *turn = g_new(Turn, 1);
        *turn = (Turn){&schedule, plan, (unsigned)json_object_size(plan->after), g_ptr_array_new(),
                       json_object()};
        JSON_EACH_MEMBER (earlier, value, plan->after)
            g_ptr_array_add(((Turn *)g_hash_table_lookup(by_stack, earlier))->followers, turn);
        if (!turn->blockers)
            g_queue_push_tail(&schedule.ready, turn);
        g_ptr_array_add(turns, turn);
        g_hash_table_insert(by_stack, plan->desired->stack, turn);
    }
    start_ready(&schedule);
    engine_run(deploy->group->engine);
    EACH (const Turn, turn, turns)
        if (turn->result == DEPLOY_APPLIED && !deploy->options->detach)
            builds_clean_up(deploy->group->builds, turn->plan, deploy->problems);
    return result_of_all(turns);
}
