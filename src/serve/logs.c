/*
 * The logs of a service or a task: those of its containers, merged as they come.
 *
 * The containers are found by their labels, again and again while it follows. So it needs nothing
 * from the manager, and a task that has come and gone in between is still heard.
 */
#include "serve/routes.h"

#include "base/words.h"
#include "spec/service.h"

#define LOOK_INTERVAL (500 * MILLISECOND)

enum { FRAME_HEADER = 8, STREAM_OUT = 1, STREAM_ERR = 2, STREAM_COMPLAINT = 3 };
enum { LONGEST_MESSAGE = 1 << 20, LONGEST_TAIL = 1000000, TIME_DIGITS = 9 };

typedef struct {
    const json_t *brief;
    Client *client;
    Engine *engine;
    char *list_path;
    json_t *heard; /* as keys, the IDs of the containers that have been asked */
    bool looked, counts_tails;
} Merger;

/* One container. */
typedef struct {
    Merger *merger;
    char *id, *details;
    GString *pending;
    bool started, framed;
    GString *lines[2]; /* of stdout and stderr, as far as they have come */

    /* Podman 4 garbles a tail whose lines were written in pieces. So they are counted first. */
    bool counting;
    int64_t count, to_skip;
} Source;

/* Podman gives whole seconds, and local time. Clients sort these as text. */
static void append_time(GString *line, const char *text, size_t length)
{
    g_autofree char *given = g_strndup(text, length);
    g_autoptr(GDateTime) local = g_date_time_new_from_iso8601(given, NULL);
    g_autoptr(GDateTime) time = local ? g_date_time_to_utc(local) : NULL;
    g_autofree char *seconds = time ? g_date_time_format(time, "%FT%T") : NULL;
    const char *point = strchr(given, '.'), *fraction = point ? point + 1 : "";
    int digits = (int)MIN(strspn(fraction, "0123456789"), TIME_DIGITS);
    g_string_append_printf(line, "%s.%.*s%.*sZ ", seconds ?: "0001-01-01T00:00:00", digits,
                           fraction, TIME_DIGITS - digits, "000000000");
}

/* Adds a message to `out`, as a frame unless the service has a terminal. */
static void append_message(const Merger *merger, GString *out, char stream, const GString *message)
{
    guint32 size = GUINT32_TO_BE((guint32)message->len);
    if (!json_flag(merger->brief, "TTY")) {
        g_string_append_len(out, (char[]){stream, 0, 0, 0}, FRAME_HEADER - sizeof size);
        g_string_append_len(out, (const char *)&size, sizeof size);
    }
    g_string_append_len(out, message->str, (gssize)message->len);
}

static void end_line(Source *source, GString *out, bool of_errors)
{
    GString *line = source->lines[of_errors];
    if (line->len && source->count++ >= source->to_skip && !source->counting)
        append_message(source->merger, out, of_errors ? STREAM_ERR : STREAM_OUT, line);
    g_string_truncate(line, 0);
}

/* Podman passes a line on in the pieces in which it was written, each with a time. */
static void relay(Source *source, GString *out, bool of_errors, const char *text, size_t size)
{
    GString *line = source->lines[of_errors];
    const char *space =
        json_flag(source->merger->brief, "Timestamps") ? memchr(text, ' ', size) : NULL;
    if (!line->len) {
        if (space)
            append_time(line, text, (size_t)(space - text));
        g_string_append(line, source->details);
    }
    const char *start = space ? space + 1 : text;
    g_string_append_len(line, start, text + size - start);
    if ((size && text[size - 1] == '\n') || line->len > LONGEST_MESSAGE)
        end_line(source, out, of_errors);
}

/* The size of the frame or the line at `text`, or 0 if more of it is to come. */
static size_t measure(const Source *source, const char *text, size_t size, bool at_end)
{
    if (!source->framed) {
        const char *end = memchr(text, '\n', size);
        return end ? (size_t)(end + 1 - text) : at_end || size > LONGEST_MESSAGE ? size : 0;
    }
    guint32 announced = 0;
    if (size < FRAME_HEADER)
        return 0;
    memcpy(&announced, text + FRAME_HEADER - sizeof announced, sizeof announced);
    announced = GUINT32_FROM_BE(announced);
    return announced <= size - FRAME_HEADER ? FRAME_HEADER + announced : 0;
}

static void drain(Source *source, bool at_end)
{
    g_autoptr(GString) out = g_string_new(NULL);
    const char *text = source->pending->str, *end = text + source->pending->len;
    size_t skip = source->framed ? FRAME_HEADER : 0;
    for (size_t size; (size = measure(source, text, (size_t)(end - text), at_end)); text += size)
        relay(source, out, source->framed && *text != STREAM_OUT, text + skip, size - skip);
    for (size_t i = 0; at_end && i < G_N_ELEMENTS(source->lines); i++)
        end_line(source, out, i);
    g_string_erase(source->pending, 0, text - source->pending->str);
    client_send(source->merger->client, out);
}

static void on_chunk(const char *chunk, size_t size, void *data)
{
    Source *source = data;
    /* An older task of the same service may differ in having a terminal. */
    if (!source->started && size)
        source->framed = (guint8)*chunk <= STREAM_COMPLAINT;
    source->started |= size > 0;
    g_string_append_len(source->pending, chunk, (gssize)size);
    drain(source, false);
}

static void complain(const Merger *merger, const GError *error)
{
    if (!error || error->code == ERROR_CANCELLED || error->code == ERROR_NOT_FOUND)
        return;
    g_autoptr(GString) message = g_string_new(NULL);
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_printf(message, "Error grabbing logs: %s\n", error->message);
    append_message(merger, out, STREAM_COMPLAINT, message);
    client_send(merger->client, out);
}

static void ask_for_lines(Source *source, int64_t tail);

static void on_source_end(const EngineReply *reply, void *data)
{
    Source *source = data;
    drain(source, true);
    complain(source->merger, reply->error);
    if (source->counting && !reply->error) {
        source->to_skip = source->count - json_int(source->merger->brief, "Tail");
        source->count = 0;
        source->counting = false;
        ask_for_lines(source, -1);
        return;
    }
    g_string_free(source->pending, TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(source->lines); i++)
        g_string_free(source->lines[i], TRUE);
    g_free(source->id);
    g_free(source->details);
    g_free(source);
}

/* A negative `tail` is all of them. */
static void ask_for_lines(Source *source, int64_t tail)
{
    const json_t *brief = source->merger->brief;
    g_autofree char *number = g_strdup_printf("%d", (int)tail);
    g_autofree char *query =
        g_strdup_printf("/logs?%s&follow=%d&tail=%s", json_text(brief, "Query"),
                        json_flag(brief, "Follow") && !source->counting, tail < 0 ? "all" : number);
    g_autofree char *path = engine_path("containers", source->id, query);
    engine_send(source->merger->engine,
                &(EngineRequest){.path = path, .raw = true, .on_data = on_chunk}, on_source_end,
                source);
}

static void listen_to(Merger *merger, const json_t *container)
{
    g_autofree char *details = g_strdup_printf(
        LABEL_NODE_ID "=%s," LABEL_SERVICE_ID "=%s," LABEL_TASK_ID "=%s ",
        spec_label(container, LABEL_NODE_ID), spec_label(container, LABEL_SERVICE_ID),
        spec_label(container, LABEL_TASK_ID));
    /* All that a later task says is new. */
    int64_t tail = merger->looked ? -1 : json_int(merger->brief, "Tail");
    Source *source = g_new(Source, 1);
    *source = (Source){
        .merger = merger,
        .id = g_strdup(json_text(container, "Id")),
        .details = g_strdup(json_flag(merger->brief, "Details") ? details : ""),
        .pending = g_string_new(NULL),
        .lines = {g_string_new(NULL), g_string_new(NULL)},
        .counting = tail > 0 && merger->counts_tails,
    };
    ask_for_lines(source, source->counting ? -1 : tail);
}

static void on_containers(const EngineReply *reply, void *data)
{
    Merger *merger = data;
    json_auto_t *heard = merger->heard;
    merger->heard = json_object();
    complain(merger, reply->error);
    JSON_EACH (container, reply->json) {
        const char *id = json_text(container, "Id");
        if (g_strv_contains(WORDS("created", "initialized"), json_text(container, "State")))
            continue;
        if (!json_object_get(heard, id))
            listen_to(merger, container);
        json_object_set(merger->heard, id, json_true());
    }
    merger->looked = true;
    if (!reply->error && json_flag(merger->brief, "Follow"))
        engine_send(merger->engine,
                    &(EngineRequest){.path = merger->list_path, .delay = LOOK_INTERVAL},
                    on_containers, merger);
}

static KeeperSays keep(void *client, G_GNUC_UNUSED const char **reason)
{
    return client_is_gone(client) ? KEEPER_STOP : KEEPER_GO;
}

static void merge(const Runtime *runtime, const json_t *brief, Client *client)
{
    g_autoptr(GError) error = NULL;
    /* A runtime may keep back even the head of its reply, for as long as a container is silent. */
    g_autoptr(Engine) engine = runtime_connect(
        runtime, json_flag(brief, "Follow") ? INT32_MAX * MILLISECOND : RUNTIME_TIMEOUT,
        client->closing, &error);
    if (!engine) {
        client_answer(client, 500, client_error(error->message));
        return;
    }
    g_autofree char *filter = runtime_filter(runtime, json_text(brief, "Label"));
    g_autofree char *path = g_strconcat("/containers/json?all=1&", filter, NULL);
    Merger merger = {brief, client, engine, path, json_object()};
    merger.counts_tails = runtime_is_podman_before(runtime, "5");
    client_begin(client, json_flag(brief, "TTY") ? "application/vnd.docker.raw-stream"
                                                 : "application/vnd.docker.multiplexed-stream");
    engine_set_keeper(engine, keep, client);
    engine_send(engine, &(EngineRequest){.path = path}, on_containers, &merger);
    engine_run(engine);
    client_end(client);
    json_decref(merger.heard);
}

static bool brief_merger(Call *call, const json_t *object, bool of_task)
{
    const char *since = call_parameter(call, "since"), *tail = call_parameter(call, "tail");
    gint64 lines = -1;
    if (!call_flag(call, "stdout") && !call_flag(call, "stderr"))
        return refuse_invalid(&call->refusal, "", "you must choose at least one stream");
    if (since[strspn(since, "0123456789.")])
        return refuse_invalid(&call->refusal, "", "since must be a time in Unix seconds");
    if (*tail && !g_str_equal(tail, "all") &&
        !g_ascii_string_to_signed(tail, 10, G_MININT64, LONGEST_TAIL, &lines, NULL))
        return refuse_invalid(&call->refusal, "", "tail must be \"all\", or a number up to %d",
                              LONGEST_TAIL);

    bool stamps = call_flag(call, "timestamps");
    json_t *query = json_sprintf("stdout=%d&stderr=%d&timestamps=%d%s%s", call_flag(call, "stdout"),
                                 call_flag(call, "stderr"), stamps, *since ? "&since=" : "", since);
    call->response->late = merge;
    call->response->brief = json_pack(
        "{ss+sosIsbsbsbsb}", "Label", of_task ? LABEL_TASK_ID "=" : LABEL_SERVICE_ID "=",
        object_id(object), "Query", query, "Tail", (json_int_t)lines, "Follow",
        call_flag(call, "follow"), "Timestamps", stamps, "Details", call_flag(call, "details"),
        "TTY", json_flag(object, of_task ? "Spec.ContainerSpec.TTY" : "Spec." CONTAINER "TTY"));
    return true;
}

bool logs_answer(Call *call)
{
    bool of_task = call->kind != KIND_SERVICE;
    json_auto_t *object =
        of_task ? manager_get_task(call->manager, call->reference, NULL)
                : manager_get(call->manager, KIND_SERVICE, call->reference, false, NULL);
    return object ? brief_merger(call, object, of_task)
                  : refuse(&call->refusal, REFUSED_NOT_FOUND, "", "%s %s not found",
                           of_task ? "task" : "service", call->reference);
}
