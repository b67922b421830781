/* Swarm's delays and monitors. Each test also runs with the manager restarted at every step. */
#include "swarm.h"

#include "swarm/spec/service.h"

#define SECONDS(count) #count "000000000"
#define REPLICAS(count) "'Mode.Replicated.Replicas': " #count
#define UPDATES(members) "'UpdateConfig': {'Parallelism': 1, " members "}"
#define NEVER_RESTARTS "'T.RestartPolicy.Condition': 'none'"

typedef struct {
    Swarm *swarm;
    bool restarts;
} Scene;

static void begin(Scene *scene, const char *settings, size_t running)
{
    g_assert_cmpint(swarm_create(scene->swarm, KIND_SERVICE, "web", settings), ==, 200);
    for (size_t i = 0; i < running; i++)
        swarm_report(scene->swarm, "web", i, "running");
}

static void change(Scene *scene)
{
    g_assert_cmpint(swarm_update(scene->swarm, KIND_SERVICE, "web", "'C.User': 'new'"), ==, 200);
}

static void report(Scene *scene, size_t index, const char *state)
{
    if (scene->restarts)
        swarm_restart(scene->swarm);
    g_assert_true(swarm_report(scene->swarm, "web", index, state));
}

static void pass(Scene *scene, int seconds)
{
    if (scene->restarts)
        swarm_restart(scene->swarm);
    swarm_wait(scene->swarm, seconds);
}

/* Each task's state, with what it is told where that differs; and then the update's state. */
static char *describe(const Scene *scene)
{
    json_auto_t *tasks = manager_list(scene->swarm->manager, "tasks", NULL, NULL);
    GString *text = g_string_new(NULL);
    JSON_EACH (task, tasks) {
        const char *state = json_text(task, "Status.State"),
                   *told = json_text(task, "DesiredState");
        bool plain = g_str_equal(state, told) || !task_is_alive(task);
        g_string_append_printf(text, "%s%s%s ", state, plain ? "" : ">", plain ? "" : told);
    }
    const json_t *service = swarm_find(scene->swarm, KIND_SERVICE, "web");
    g_string_append_printf(text, "(%s)", json_text(service, "UpdateStatus.State"));
    return g_string_free(text, FALSE);
}

#define expect(scene, expected) assert_text(describe(scene), expected)

static void a_restart_waits_for_its_delay_even_after_a_rejection(Scene *scene)
{
    begin(scene, "", 1);
    report(scene, 0, "failed");
    report(scene, 1, "rejected");
    pass(scene, 4);
    expect(scene, "failed rejected ()");
    pass(scene, 1);
    expect(scene, "failed rejected assigned>running ()");
    report(scene, 2, "complete");
    expect(scene, "failed rejected complete assigned>ready ()");
}

static void attempts_count_only_within_their_window(Scene *scene)
{
    begin(scene, "'T.RestartPolicy': {'Delay': 0, 'MaxAttempts': 1, 'Window': " SECONDS(10) "}", 1);
    report(scene, 0, "failed");
    pass(scene, 11);
    report(scene, 1, "failed");
    pass(scene, 9);
    report(scene, 2, "failed");
    pass(scene, 60);
    expect(scene, "failed failed failed ()");
}

static void history_is_bounded_but_keeps_the_attempts_to_count(Scene *scene)
{
    begin(scene, "'T.RestartPolicy.Delay': 0", 0);
    for (size_t i = 0; i < 9; i++)
        report(scene, MIN(i, TASK_HISTORY - 1), "failed");
    expect(scene, "failed failed failed failed assigned>running ()");

    swarm_remove(scene->swarm, KIND_SERVICE, "web");
    expect(scene, "assigned>remove ()");
}

static void more_attempts_than_the_history_holds_still_run_out(Scene *scene)
{
    begin(scene, "'T.RestartPolicy': {'Delay': 0, 'MaxAttempts': 6}", 0);
    for (size_t i = 0; i < 7; i++)
        report(scene, i, "failed");
    expect(scene, "failed failed failed failed failed failed failed ()");
}

static void an_update_rests_between_slots_and_watches_the_last(Scene *scene)
{
    begin(scene, REPLICAS(2) ", " UPDATES("'Delay': " SECONDS(3)), 2);
    change(scene);
    expect(scene, "running>shutdown running assigned>ready (updating)");
    report(scene, 0, "shutdown");
    report(scene, 2, "running");
    pass(scene, 2);
    expect(scene, "shutdown running running (updating)");
    pass(scene, 1);
    report(scene, 1, "shutdown");
    report(scene, 3, "running");
    pass(scene, 7);
    expect(scene, "shutdown shutdown running running (updating)");
    pass(scene, 1);
    expect(scene, "shutdown shutdown running running (completed)");
}

static void a_paused_update_goes_no_further_but_restarts_what_ends(Scene *scene)
{
    begin(scene, REPLICAS(2), 2);
    change(scene);
    report(scene, 0, "shutdown");
    report(scene, 2, "failed");
    pass(scene, 5);
    report(scene, 3, "running");
    pass(scene, 60);
    expect(scene, "shutdown running failed running (paused)");
    report(scene, 1, "failed");
    expect(scene, "shutdown failed failed running assigned>running (paused)");
}

static void a_failure_after_the_monitor_is_not_the_updates(Scene *scene)
{
    begin(scene, REPLICAS(2) ", " NEVER_RESTARTS, 2);
    change(scene);
    report(scene, 0, "shutdown");
    report(scene, 2, "running");
    pass(scene, 6);
    report(scene, 2, "failed");
    expect(scene, "shutdown running>shutdown failed assigned>ready (updating)");
}

static void failures_within_the_ratio_are_borne(Scene *scene)
{
    begin(scene, REPLICAS(2) ", " NEVER_RESTARTS ", " UPDATES("'MaxFailureRatio': 0.5"), 2);
    change(scene);
    report(scene, 2, "rejected");
    expect(scene, "running>shutdown running>shutdown rejected assigned>ready (updating)");
    report(scene, 3, "rejected");
    expect(scene, "running>shutdown running>shutdown rejected rejected (paused)");
}

static void a_rollback_that_fails_is_paused(Scene *scene)
{
    begin(scene,
          UPDATES("'FailureAction': 'rollback'") ", 'RollbackConfig.FailureAction': 'rollback'", 1);
    change(scene);
    report(scene, 0, "shutdown");
    report(scene, 1, "failed");
    expect(scene, "shutdown failed assigned>running (rollback_started)");
    const json_t *service = swarm_find(scene->swarm, KIND_SERVICE, "web");
    assert_json(json_at(service, "Spec." CONTAINER "User"), "null");
    assert_json(json_at(service, "PreviousSpec"), "null");
    report(scene, 2, "failed");
    expect(scene, "shutdown failed failed assigned>ready (rollback_paused)");
}

static void going_back_keeps_the_task_that_never_stopped(Scene *scene)
{
    begin(scene, UPDATES("'FailureAction': 'rollback', 'Order': 'start-first'"), 1);
    change(scene);
    expect(scene, "running assigned>running (updating)");
    report(scene, 1, "failed");
    expect(scene, "failed running (rollback_completed)");
    report(scene, 1, "failed");
    expect(scene, "failed failed assigned>ready (rollback_completed)");
}

static void a_task_that_waits_for_room_gets_what_another_service_frees(Scene *scene)
{
    static const char greedy[] = "'T.Resources.Reservations.NanoCPUs': 3000000000";
    swarm_create(scene->swarm, KIND_SERVICE, "other", greedy);
    json_auto_t *others = manager_list(scene->swarm->manager, "tasks", NULL, NULL);
    begin(scene, greedy, 0);
    swarm_remove(scene->swarm, KIND_SERVICE, "other");
    pass(scene, 1);
    json_auto_t *filters = parse_json("{'service': ['web']}");
    json_auto_t *waiting = manager_list(scene->swarm->manager, "tasks", filters, NULL);
    assert_json(
        json_at(json_array_get(waiting, 0), "Status.Err"),
        "'no suitable node (insufficient resources: n1 has 1 CPUs left, and a task reserves 3)'");

    manager_report_task(scene->swarm->manager, object_id(json_array_get(others, 0)), "shutdown",
                        NULL, NULL);
    swarm_wait(scene->swarm, 0);
    expect(scene, "assigned>running ()");
}

static void play(const void *test)
{
    for (int restarts = 0; restarts <= 1; restarts++) {
        g_autoptr(Swarm) swarm = swarm_new(PATIENT, 1);
        ((void (*)(Scene *))test)(&(Scene){swarm, restarts});
    }
}

#define ADD_SCENE(function) g_test_add_data_func("/" #function, function, play)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_SCENE(a_restart_waits_for_its_delay_even_after_a_rejection);
    ADD_SCENE(attempts_count_only_within_their_window);
    ADD_SCENE(history_is_bounded_but_keeps_the_attempts_to_count);
    ADD_SCENE(more_attempts_than_the_history_holds_still_run_out);
    ADD_SCENE(an_update_rests_between_slots_and_watches_the_last);
    ADD_SCENE(a_paused_update_goes_no_further_but_restarts_what_ends);
    ADD_SCENE(a_failure_after_the_monitor_is_not_the_updates);
    ADD_SCENE(failures_within_the_ratio_are_borne);
    ADD_SCENE(a_rollback_that_fails_is_paused);
    ADD_SCENE(going_back_keeps_the_task_that_never_stopped);
    ADD_SCENE(a_task_that_waits_for_room_gets_what_another_service_frees);
    return g_test_run();
}
