#include "serve/work.h"

enum { TAIL_SIZE = 16384 };

typedef struct {
    const Work *work;
    int64_t deadline;
    GString *tail;
    GError *error;
} Stream;

static void on_piece(const char *piece, size_t size, void *data)
{
    GString *tail = ((const Stream *)data)->tail;
    if (tail && g_string_append_len(tail, piece, (gssize)size)->len > TAIL_SIZE)
        g_string_erase(tail, 0, (gssize)(tail->len - TAIL_SIZE));
}

static void on_end(const EngineReply *reply, void *data)
{
    if (reply->error)
        ((Stream *)data)->error = g_error_copy(reply->error);
}

static KeeperSays keep(void *data, G_GNUC_UNUSED const char **reason)
{
    const Stream *stream = data;
    bool late = stream->deadline && clock_now() > stream->deadline;
    return late || cancel_requested(&stream->work->stop) ? KEEPER_STOP : KEEPER_GO;
}

bool work_stream(const Work *work, EngineRequest request, int64_t deadline, GString *tail,
                 GError **error)
{
    Stream stream = {work, deadline, tail};
    request.method = "POST";
    request.raw = request.abandonable = true;
    request.on_data = on_piece;
    engine_set_keeper(work->engine, keep, &stream);
    engine_send(work->engine, &request, on_end, &stream);
    engine_run(work->engine);
    engine_set_keeper(work->engine, NULL, NULL);
    if (stream.error)
        g_propagate_error(error, stream.error);
    return !stream.error;
}
