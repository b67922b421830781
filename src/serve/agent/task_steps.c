#include "serve/agent/task_steps.h"

typedef struct {
    const Work *work;
    int64_t deadline;
    GError *error;
} Stream;

static void discard(G_GNUC_UNUSED const char *piece, G_GNUC_UNUSED size_t size,
                    G_GNUC_UNUSED void *data)
{
}

static void on_end(const EngineReply *reply, void *data)
{
    if (reply->error)
        ((Stream *)data)->error = g_error_copy(reply->error);
}

static TickResult keep(void *data, G_GNUC_UNUSED const char **reason)
{
    const Stream *stream = data;
    bool late = clock_now() > stream->deadline;
    return late || cancel_requested(&stream->work->stop) ? TICK_STOP : TICK_GO;
}

bool work_stream(const Work *work, EngineRequest request, int64_t deadline, GError **error)
{
    Stream stream = {work, deadline};
    request.method = "POST";
    request.raw = request.abandonable = true;
    request.on_data = discard;
    engine_set_tick(work->engine, keep, &stream);
    engine_send(work->engine, &request, on_end, &stream);
    engine_run(work->engine);
    engine_set_tick(work->engine, NULL, NULL);
    if (stream.error)
        g_propagate_error(error, stream.error);
    return !stream.error;
}
