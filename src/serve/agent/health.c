#include "serve/agent/health_internal.h"

/* So that no sum of times can overflow. */
#define MAX_DURATION (MINUTE * 60 * 24 * 365)

/* The spec's value, or else the image's, or else Docker's default. */
static int64_t setting(const json_t *own, const json_t *inherited, const char *name,
                       int64_t fallback)
{
    int64_t value = json_int(own, name) ?: json_int(inherited, name) ?: fallback;
    return CLAMP(value, 0, MAX_DURATION);
}

static json_t *command_of(const json_t *test, const json_t *shell)
{
    const char *kind = json_text(json_array_get(test, 0), "");
    bool in_shell = g_str_equal(kind, "CMD-SHELL");
    if (!in_shell && !g_str_equal(kind, "CMD"))
        return NULL;
    json_t *command = !in_shell              ? json_array()
                      : json_is_blank(shell) ? json_pack("[ss]", "/bin/sh", "-c")
                                             : json_deep_copy(shell);
    JSON_EACH (word, test)
        if (word_index)
            json_array_append(command, word);
    return command;
}

static void set_due(Health *health)
{
    int64_t now = clock_now();
    bool starting = health->state == HEALTH_STARTING && now < health->start_period_end;
    health->due =
        now + (starting ? MIN(health->start_interval, health->interval) : health->interval);
}

Health health_new(const TaskRun *run, const json_t *image, bool was_healthy)
{
    const json_t *own = json_at(run->spec, CONTAINER "Healthcheck");
    const json_t *inherited = json_at(image, "Config.Healthcheck");
    Health health = {
        .command = command_of(json_at(own, "Test") ?: json_at(inherited, "Test"),
                              json_at(image, "Config.Shell")),
        .interval = setting(own, inherited, "Interval", 30 * SECOND),
        .timeout = setting(own, inherited, "Timeout", 30 * SECOND),
        .start_interval = setting(own, inherited, "StartInterval", 5 * SECOND),
        .retries = setting(own, inherited, "Retries", 3),
        .start_period_end = clock_now() + setting(own, inherited, "StartPeriod", 0),
    };
    health.state = was_healthy || !health.command ? HEALTH_HEALTHY : HEALTH_STARTING;
    set_due(&health);
    return health;
}

static bool passes(const TaskRun *run, const Health *health, GError **error)
{
    json_auto_t *body =
        json_pack("{sOsbsb}", "Cmd", health->command, "AttachStdout", true, "AttachStderr", true);
    json_auto_t *exec =
        runtime_call(run->engine, "POST", body, error, "/containers/%s/exec", run->name);
    json_auto_t *attached = json_pack("{sb}", "Detach", false);
    g_autofree char *start = engine_path("exec", json_text(exec, "Id"), "/start");
    g_autofree char *inspect = engine_path("exec", json_text(exec, "Id"), "/json");
    int64_t deadline = clock_now() + health->timeout;
    if (!exec ||
        !task_run_stream(run, (EngineRequest){.path = start, .body = attached}, deadline, error))
        return false;

    /* The output may end a moment before the runtime has the status. */
    for (;; g_usleep(G_USEC_PER_SEC / 50)) {
        json_auto_t *outcome = engine_call(run->engine, &(EngineRequest){.path = inspect}, error);
        if (!json_flag(outcome, "Running") || clock_now() > deadline ||
            cancel_requested(&run->stop))
            return outcome && !json_flag(outcome, "Running") && !json_int(outcome, "ExitCode");
    }
}

void health_check(const TaskRun *run, Health *health)
{
    g_autoptr(GError) error = NULL;
    bool in_start_period =
        health->state == HEALTH_STARTING && clock_now() < health->start_period_end;
    if (passes(run, health, &error)) {
        health->failures = 0;
        health->state = HEALTH_HEALTHY;
    } else if (!in_start_period && !cancel_requested(&run->stop) &&
               !g_error_matches(error, BERTH_ERROR, ERROR_UNREACHABLE) &&
               ++health->failures >= health->retries) {
        health->state = HEALTH_UNHEALTHY;
    }
    set_due(health);
}
