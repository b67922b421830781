#include "docker/task_output.h"

#include "docker/errors_internal.h"

#include <inttypes.h>

#define RETRY_DELAY SECOND
#define MESSAGE_LIMIT (16 * MIB)

/* How far one channel has been passed on. Messages can share a time, so those are counted. */
typedef struct {
    char *time; /* NULL before the first message */
    int64_t count;

    /* In the present request. */
    bool catching_up;
    int64_t repeated;
} Progress;

struct TaskOutput {
    Engine *engine;
    char *task_id;
    OutputSink *sink;
    void *data;

    bool requested;
    int64_t retry_at;
    Cancel stop;
    FrameReader frames;
    GString *message;
    Progress channels[2]; /* stdout and stderr */
    GError *error;        /* of the last request */
};

TaskOutput *task_output_new(Engine *engine, const char *task_id, OutputSink *sink, void *data)
{
    TaskOutput *output = g_new(TaskOutput, 1);
    *output = (TaskOutput){engine, g_strdup(task_id), sink, data, .message = g_string_new(NULL)};
    return output;
}

void task_output_free(TaskOutput *output)
{
    if (!output)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(output->channels); i++)
        g_free(output->channels[i].time);
    g_string_free(output->message, TRUE);
    g_clear_error(&output->error);
    g_free(output->task_id);
    g_free(output);
}

/* Times have one length, so they compare as text. */
static bool is_new(Progress *progress, const char *time)
{
    int order = g_strcmp0(time, progress->time);
    if (progress->catching_up &&
        (order < 0 || (order == 0 && progress->repeated++ < progress->count)))
        return false;
    progress->catching_up = false;
    if (order != 0) {
        g_free(progress->time);
        *progress = (Progress){g_strdup(time)};
    }
    progress->count++;
    return true;
}

/* Each frame is one message: its time, a space, and its bytes. */
static void take_message(TaskOutput *output, Channel channel)
{
    GString *message = output->message;
    char *space = memchr(message->str, ' ', message->len);
    if (channel == CHANNEL_ENGINE && !output->error) {
        engine_stream_error(g_strchomp(message->str), &output->error);
    } else if (space && (channel == CHANNEL_STDOUT || channel == CHANNEL_STDERR)) {
        *space++ = '\0';
        const FramePiece piece = {channel, space, message->len - (size_t)(space - message->str)};
        if (is_new(&output->channels[channel == CHANNEL_STDERR], message->str))
            output->sink(&piece, output->data);
    }
    g_string_truncate(message, 0);
}

static void on_chunk(const char *chunk, size_t size, void *data)
{
    TaskOutput *output = data;
    for (FramePiece piece; frame_next(&output->frames, &chunk, &size, &piece);) {
        if (output->message->len < MESSAGE_LIMIT)
            g_string_append_len(output->message, piece.bytes, (gssize)piece.size);
        if (piece.ends_frame)
            take_message(output, piece.channel);
    }
}

static void on_end(const EngineReply *reply, void *data)
{
    TaskOutput *output = data;
    output->requested = false;
    output->retry_at = clock_now() + RETRY_DELAY;
    if (reply->error && !output->error)
        output->error = g_error_copy(reply->error);
}

/* Unix seconds. It is a little early, since the two channels are not quite in order in a log. */
static int64_t resume_time(const TaskOutput *output)
{
    const char *out = output->channels[0].time, *err = output->channels[1].time;
    const char *latest = g_strcmp0(out, err) > 0 ? out : err;
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(latest ?: "", NULL);
    return time ? MAX(g_date_time_to_unix(time) - 1, 0) : 0;
}

static void ask(TaskOutput *output, bool follow)
{
    output->requested = true;
    output->frames = (FrameReader){0};
    g_string_truncate(output->message, 0);
    g_clear_error(&output->error);
    for (size_t i = 0; i < G_N_ELEMENTS(output->channels); i++) {
        output->channels[i].catching_up = true;
        output->channels[i].repeated = 0;
    }
    g_autofree char *query =
        g_strdup_printf("/logs?stdout=1&stderr=1&timestamps=1&follow=%d&since=%" PRId64, follow,
                        resume_time(output));
    g_autofree char *path = engine_path("tasks", output->task_id, query);
    const EngineRequest request = {
        .path = path, .raw = true, .on_data = on_chunk, .cancel = follow ? &output->stop : NULL};
    engine_send(output->engine, &request, on_end, output);
}

void task_output_follow(TaskOutput *output)
{
    if (!output->requested && clock_now() >= output->retry_at)
        ask(output, true);
}

void task_output_stop(TaskOutput *output)
{
    cancel_request(&output->stop);
}

bool task_output_finish(TaskOutput *output, GError **error)
{
    ask(output, false);
    engine_run(output->engine);
    return !output->error || fail_from(error, output->error, "some output may be missing: %s",
                                       output->error->message);
}
