#include "serve/agent/task_run_internal.h"

typedef struct {
    const TaskRun *run;
    int64_t deadline;
    GError *error;
} Stream;

static void discard(G_GNUC_UNUSED const char *chunk, G_GNUC_UNUSED size_t size,
                    G_GNUC_UNUSED void *data)
{
}

static void on_end(const EngineReply *reply, void *data)
{
    if (reply->error)
        ((Stream *)data)->error = g_error_copy(reply->error);
}

static TickResult on_tick(void *data, G_GNUC_UNUSED const char **reason)
{
    const Stream *stream = data;
    bool late = clock_now() > stream->deadline;
    return late || cancel_requested(&stream->run->stop) ? TICK_STOP : TICK_GO;
}

bool task_run_stream(const TaskRun *run, EngineRequest request, int64_t deadline, GError **error)
{
    Stream stream = {run, deadline};
    request.method = "POST";
    request.raw = request.abandonable = true;
    request.on_data = discard;
    engine_set_tick(run->engine, on_tick, &stream);
    engine_send(run->engine, &request, on_end, &stream);
    engine_run(run->engine);
    engine_set_tick(run->engine, NULL, NULL);
    if (stream.error)
        g_propagate_error(error, stream.error);
    return !stream.error;
}
