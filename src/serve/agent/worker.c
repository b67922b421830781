#include "serve/agent/worker.h"

#include "base/text.h"
#include "serve/agent/assignment.h"
#include "serve/agent/task_steps.h"

#include <inttypes.h>

/* An exit is announced at once. This is for when that is missed. */
#define LOOK_INTERVAL (10 * SECOND)

#define DEFAULT_GRACE (10 * SECOND)
#define LONGEST_GRACE (MINUTE * 60 * 24)

struct Worker {
    Loop *loop;
    WorkerObserver observer;
    json_t *order;
    GAsyncQueue *wakes;
    atomic_bool may_start;

    /* The rest is its thread's own. */
    Work work;
    json_t *image;
    Health health;
    bool has_run, watching, announced, stopped;
    GError *fault;      /* the runtime has refused a step */
    bool fault_is_late; /* there was a container by then */
};

typedef struct {
    const Worker *worker;
    json_t *said;
} Delivery;

static void deliver(void *data)
{
    g_autofree Delivery *delivery = data;
    json_auto_t *said = delivery->said;
    delivery->worker->observer.on_report(said, delivery->worker->observer.data);
}

/* Takes over `report`, which may be NULL. */
static void say(const Worker *worker, const char *state, json_t *report)
{
    json_auto_t *said = json_pack("{ssso*}", "State", state, "Report", report);
    const Delivery delivery = {worker, json_deep_copy(said)};
    loop_post(worker->loop, deliver, g_memdup2(&delivery, sizeof delivery));
}

static json_t *report_new(const json_t *container)
{
    json_t *report = json_object();
    if (container)
        json_put(report, "Status.ContainerStatus",
                 json_pack("{sssIsI}", "ContainerID", json_text(container, "Id"), "PID",
                           (json_int_t)json_int(container, "State.Pid"), "ExitCode",
                           (json_int_t)json_int(container, "State.ExitCode")));
    return report;
}

/* Returns false, as the last step does. `container` and `trouble` may be NULL. */
static bool conclude(const Worker *worker, const char *state, const json_t *container,
                     const char *trouble)
{
    work_remove_files(&worker->work);
    json_t *report = report_new(container);
    g_autofree char *valid = trouble ? g_utf8_make_valid(trouble, -1) : NULL;
    json_put(report, "Status.Err", json_string(valid));
    say(worker, state, report);
    return false;
}

static void nap(const Worker *worker, int64_t nanoseconds)
{
    g_async_queue_timeout_pop(worker->wakes, (guint64)MAX(nanoseconds, 0) / 1000);
}

static int64_t grace_of(const Worker *worker)
{
    const json_t *given = json_at(worker->work.spec, CONTAINER "StopGracePeriod");
    int64_t grace = given ? json_integer_value(given) : DEFAULT_GRACE;
    return CLAMP(grace, 0, LONGEST_GRACE);
}

static bool conclude_exit(const Worker *worker, const json_t *container)
{
    int64_t code = json_int(container, "State.ExitCode");
    /* A check also fails if the container ends by itself meanwhile. */
    bool ill = worker->stopped && worker->health.state == HEALTH_BAD;
    /* Before a crash, the last worker may have stopped it. */
    if (!ill && (worker->stopped || !order_is_wanted(json_at(worker->order, "Task"))))
        return conclude(worker, "shutdown", container, NULL);
    if (worker->fault && worker->fault_is_late && !worker->has_run)
        return conclude(worker, "failed", container, worker->fault->message);
    if (!code && !ill)
        return conclude(worker, "complete", container, NULL);

    const char *cause = ill                                       ? ": unhealthy container"
                        : json_flag(container, "State.OOMKilled") ? ": out of memory"
                                                                  : "";
    g_autofree char *trouble =
        code ? g_strdup_printf("task: non-zero exit (%" PRId64 ")%s", code, cause)
             : g_strconcat("task", cause, NULL);
    return conclude(worker, "failed", container, trouble);
}

static void stop_container(Worker *worker, const json_t *container)
{
    if (worker->announced && worker->health.state == HEALTH_BAD)
        say(worker, "running", report_new(container)); /* without its ports */
    worker->announced = false;
    worker->stopped = true;
    /* Podman refuses to stop a container twice, as after it was itself ended halfway through. */
    const Work *work = &worker->work;
    if (!runtime_do(work->engine, "POST", NULL, NULL, "/containers/%s/stop?t=%" PRId64, work->name,
                    (grace_of(worker) + SECOND - 1) / SECOND) &&
        !runtime_do(work->engine, "POST", NULL, NULL, "/containers/%s/kill", work->name))
        nap(worker, SECOND);
}

static void watch(Worker *worker, const json_t *container)
{
    Work *work = &worker->work;
    bool proven = json_text_is(worker->order, "Task.State", "running");
    worker->has_run = true;
    if (cancel_requested(&work->stop) || worker->health.state == HEALTH_BAD) {
        stop_container(worker, container);
        return;
    }
    if (!worker->watching) {
        worker->image =
            worker->image ?: work_inspect_image(work, json_text(container, "Image"), NULL);
        worker->health = health_plan(work, worker->image, proven);
        worker->watching = true;
    }
    if (worker->health.state == HEALTH_GOOD && !worker->announced) {
        json_t *report = report_new(container);
        work_report_addresses(work, container, report);
        say(worker, "running", report);
        worker->announced = true;
    }
    int64_t left = worker->health.command ? worker->health.due - clock_now() : LOOK_INTERVAL;
    if (left > 0)
        nap(worker, MIN(left, LOOK_INTERVAL));
    else
        health_check(work, &worker->health);
}

/* One step towards a running container: get the image, wait for the word, create, or start. */
static bool bring_up(Worker *worker, const json_t *container, GError **error)
{
    Work *work = &worker->work;
    if (!container && !worker->image) {
        if (json_at(worker->order, "Fault"))
            return fail(error, ERROR_NOT_FOUND, "%s", json_text(worker->order, "Fault"));
        say(worker, "preparing", NULL);
        worker->image = work_get_image(work, error);
        if (worker->image)
            say(worker, "ready", NULL);
        return worker->image != NULL;
    }
    if (!atomic_load(&worker->may_start)) {
        nap(worker, LOOK_INTERVAL);
        return true;
    }
    say(worker, "starting", container ? report_new(container) : NULL);
    void *turn = g_async_queue_pop(work->runtime->turns);
    bool done = cancel_requested(&work->stop) ||
                (container ? work_join_networks(work, container, error) &&
                                 runtime_do(work->engine, "POST", NULL, error,
                                            "/containers/%s/start", work->name)
                           : work_create(work, worker->image, error));
    g_async_queue_push(work->runtime->turns, turn);
    return done;
}

static bool is_silence(const GError *error)
{
    return error->code == ERROR_UNREACHABLE || error->code == ERROR_TIMED_OUT;
}

/* A refusal is believed only after another look, which may show that the step was done already. */
static bool step_before_start(Worker *worker, const json_t *container)
{
    if (worker->has_run && !worker->stopped)
        return conclude(worker, "failed", container,
                        container ? "task: the machine has restarted"
                                  : "task: its container is gone");
    if (worker->has_run || cancel_requested(&worker->work.stop))
        return conclude(worker, "shutdown", container, NULL);
    if (worker->fault && worker->fault_is_late == (container != NULL))
        return conclude(worker, container ? "failed" : "rejected", container,
                        worker->fault->message);

    g_clear_error(&worker->fault);
    worker->fault_is_late = container != NULL;
    if (!bring_up(worker, container, &worker->fault) && is_silence(worker->fault)) {
        g_clear_error(&worker->fault);
        nap(worker, SECOND);
    }
    return true;
}

/* Returns whether there is more to do. */
static bool step(Worker *worker)
{
    Work *work = &worker->work;
    g_autoptr(GError) error = NULL;
    if (!work->engine)
        work->engine =
            runtime_connect(work->runtime, RUNTIME_TIMEOUT + grace_of(worker), NULL, &error);
    json_auto_t *container = work->engine ? runtime_call(work->engine, NULL, NULL, &error,
                                                         "/containers/%s/json", work->name)
                                          : NULL;
    if (!work->engine || (error && error->code != ERROR_NOT_FOUND)) {
        nap(worker, SECOND);
        return !cancel_requested(&worker->loop->closing);
    }
    const char *status = json_text(container, "State.Status");
    if (!container || g_strv_contains(WORDS("created", "configured", "initialized"), status))
        return step_before_start(worker, container);
    if (g_strv_contains(WORDS("exited", "stopped", "dead", "removing"), status))
        return conclude_exit(worker, container);
    watch(worker, container);
    return true;
}

static void run(void *data)
{
    Worker *worker = data;
    while (step(worker))
        continue;
    g_clear_pointer(&worker->work.engine, engine_free);
}

static void end(void *data)
{
    g_autofree Worker *worker = data;
    worker->observer.on_end(worker->observer.data);
    json_decref(worker->order);
    json_decref(worker->image);
    json_decref(worker->health.command);
    g_clear_error(&worker->fault);
    g_async_queue_unref(worker->wakes);
}

/* A container may be running, so a task is not given up for want of a thread. */
static void launch(G_GNUC_UNUSED int fd, G_GNUC_UNUSED short what, void *data)
{
    Worker *worker = data;
    const struct timeval pause = loop_span(SECOND);
    if (!loop_send_errand(worker->loop, run, end, worker, NULL))
        event_base_once(worker->loop->base, -1, EV_TIMEOUT, launch, worker, &pause);
}

Worker *worker_start(Loop *loop, Runtime *runtime, json_t *order, const WorkerObserver *observer)
{
    Worker *worker = g_new(Worker, 1);
    *worker = (Worker){
        .loop = loop,
        .observer = *observer,
        .order = order,
        .wakes = g_async_queue_new(),
        .work = {runtime, NULL, order, json_at(order, "Task.Spec"), json_text(order, "Name")},
        .has_run = json_text_is(order, "Task.State", "running"),
    };
    launch(-1, 0, worker);
    return worker;
}

void worker_wake(Worker *worker)
{
    if (g_async_queue_length(worker->wakes) <= 0)
        g_async_queue_push(worker->wakes, worker);
}

void worker_allow_start(Worker *worker)
{
    if (!atomic_exchange(&worker->may_start, true))
        worker_wake(worker);
}

void worker_stop(Worker *worker)
{
    cancel_request(&worker->work.stop);
    worker_wake(worker);
}
