/*
 * The logs of a service or a task: those of its containers, merged as they arrive.
 *
 * The containers are found by their labels, and listed repeatedly while following. So it needs
 * nothing from the manager, and it includes a task that started and ended between two lists.
 */
#include "serve/api/internal.h"

#include "base/text.h"
#include "serve/api/log_framer.h"
#include "swarm/spec/service.h"

#define POLL_INTERVAL (500 * MILLISECOND)

enum { MAX_TAIL = 1000000 };

/* What the client has asked for. */
typedef struct {
    char *label;  /* "NAME=VALUE", which selects the containers */
    char *query;  /* the parameters that go to the runtime unchanged */
    int64_t tail; /* negative for all lines */
    bool follow, details;
    LogFrameStyle style;
} LogOptions;

typedef struct {
    const LogOptions *options;
    const IncomingRequest *request;
    Engine *engine;
    char *list_path;
    json_t *seen; /* as keys, the IDs of the containers whose logs were requested */
    bool listed, counts_tails;
} Merger;

/* One container. */
typedef struct {
    Merger *merger;
    char *id, *details;
    LogFramer *framer;
    /* Podman 4's `tail` is wrong for lines written in pieces, so the lines are counted first. */
    bool counting;
} Source;

static void send_lines(const Source *source, const GString *out)
{
    if (!source->counting)
        response_stream(source->merger->request, out);
}

static void on_chunk(const char *chunk, size_t size, void *data)
{
    const Source *source = data;
    g_autoptr(GString) out = g_string_new(NULL);
    log_framer_add(source->framer, chunk, size, out);
    send_lines(source, out);
}

static void send_error(const Merger *merger, const GError *error)
{
    if (!error || error->code == ERROR_CANCELLED || error->code == ERROR_NOT_FOUND)
        return;
    g_autoptr(GString) out = g_string_new(NULL);
    log_framer_error(merger->options->style, error->message, out);
    response_stream(merger->request, out);
}

static void request_lines(Source *source, int64_t tail, int64_t to_skip);

static void on_source_end(const EngineReply *reply, void *data)
{
    Source *source = data;
    g_autoptr(GString) out = g_string_new(NULL);
    int64_t count = log_framer_end(source->framer, out);
    g_clear_pointer(&source->framer, log_framer_free);
    send_lines(source, out);
    send_error(source->merger, reply->error);
    if (source->counting && !reply->error) {
        source->counting = false;
        request_lines(source, -1, count - source->merger->options->tail);
        return;
    }
    g_free(source->id);
    g_free(source->details);
    g_free(source);
}

/* A negative `tail` means all lines. */
static void request_lines(Source *source, int64_t tail, int64_t to_skip)
{
    const LogOptions *options = source->merger->options;
    g_autofree char *number = g_strdup_printf("%d", (int)tail);
    g_autofree char *query =
        g_strdup_printf("/logs?%s&follow=%d&tail=%s", options->query,
                        options->follow && !source->counting, tail < 0 ? "all" : number);
    g_autofree char *path = engine_path("containers", source->id, query);
    source->framer = log_framer_new(source->merger->options->style, source->details, to_skip);
    engine_send(source->merger->engine,
                &(EngineRequest){.path = path, .raw = true, .on_data = on_chunk}, on_source_end,
                source);
}

static void add_source(Merger *merger, const json_t *container)
{
    g_autofree char *details = g_strdup_printf(
        LABEL_NODE_ID "=%s," LABEL_SERVICE_ID "=%s," LABEL_TASK_ID "=%s ",
        spec_label(container, LABEL_NODE_ID), spec_label(container, LABEL_SERVICE_ID),
        spec_label(container, LABEL_TASK_ID));
    /* A task that started after the first list has only new lines, so no tail applies. */
    int64_t tail = merger->listed ? -1 : merger->options->tail;
    Source *source = g_new(Source, 1);
    *source = (Source){
        .merger = merger,
        .id = g_strdup(json_text(container, "Id")),
        .details = g_strdup(merger->options->details ? details : ""),
        .counting = tail > 0 && merger->counts_tails,
    };
    request_lines(source, source->counting ? -1 : tail, 0);
}

static void on_containers(const EngineReply *reply, void *data)
{
    Merger *merger = data;
    json_auto_t *seen = merger->seen;
    merger->seen = json_object();
    send_error(merger, reply->error);
    JSON_EACH (container, reply->json) {
        const char *id = json_text(container, "Id");
        if (g_strv_contains(WORDS("created", "initialized"), json_text(container, "State")))
            continue;
        if (!json_object_get(seen, id))
            add_source(merger, container);
        json_object_set(merger->seen, id, json_true());
    }
    merger->listed = true;
    if (!reply->error && merger->options->follow)
        engine_send(merger->engine,
                    &(EngineRequest){.path = merger->list_path, .delay = POLL_INTERVAL},
                    on_containers, merger);
}

static TickResult on_tick(void *connection, G_GNUC_UNUSED const char **reason)
{
    return connection_is_closed(connection) ? TICK_STOP : TICK_GO;
}

static Response merge(const Runtime *runtime, const void *input, IncomingRequest *request)
{
    const LogOptions *options = input;
    g_autoptr(GError) error = NULL;
    /* A runtime may delay even the reply's headers until the container writes something. */
    g_autoptr(Engine) engine =
        runtime_connect(runtime, options->follow ? INT32_MAX * MILLISECOND : RUNTIME_TIMEOUT,
                        &request->connection->loop->closing, &error);
    if (!engine)
        return response_of_error(REFUSED_OTHER, "%s", error->message);
    g_autofree char *filter = runtime_filter(runtime, options->label);
    g_autofree char *path = g_strconcat("/containers/json?all=1&", filter, NULL);
    Merger merger = {options, request, engine, path, json_object()};
    merger.counts_tails = runtime_is_podman_before(runtime, "5");
    response_begin_stream(request, options->style.raw
                                       ? "application/vnd.docker.raw-stream"
                                       : "application/vnd.docker.multiplexed-stream");
    engine_set_tick(engine, on_tick, request->connection);
    engine_send(engine, &(EngineRequest){.path = path}, on_containers, &merger);
    engine_run(engine);
    response_end_stream(request);
    json_decref(merger.seen);
    return (Response){0};
}

static void options_free(void *data)
{
    LogOptions *options = data;
    g_free(options->label);
    g_free(options->query);
    g_free(options);
}

static bool prepare_merge(ApiCall *call, const json_t *object, bool of_task)
{
    const char *since = target_parameter(call->target, "since"),
               *tail = target_parameter(call->target, "tail");
    gint64 lines = -1;
    if (!target_flag(call->target, "stdout") && !target_flag(call->target, "stderr"))
        return refuse_invalid(&call->refusal, "", "you must choose at least one stream");
    if (since[strspn(since, "0123456789.")])
        return refuse_invalid(&call->refusal, "", "since must be a time in Unix seconds");
    if (*tail && !g_str_equal(tail, "all") &&
        !g_ascii_string_to_signed(tail, 10, G_MININT64, MAX_TAIL, &lines, NULL))
        return refuse_invalid(&call->refusal, "", "tail must be \"all\", or a number up to %d",
                              MAX_TAIL);

    bool timestamps = target_flag(call->target, "timestamps");
    bool has_tty = json_flag(object, of_task ? "Spec.ContainerSpec.TTY" : "Spec." CONTAINER "TTY");
    LogOptions *options = g_new(LogOptions, 1);
    *options = (LogOptions){
        .label =
            g_strconcat(of_task ? LABEL_TASK_ID : LABEL_SERVICE_ID, "=", object_id(object), NULL),
        .query = g_strdup_printf(
            "stdout=%d&stderr=%d&timestamps=%d%s%s", target_flag(call->target, "stdout"),
            target_flag(call->target, "stderr"), timestamps, *since ? "&since=" : "", since),
        .tail = lines,
        .follow = target_flag(call->target, "follow"),
        .details = target_flag(call->target, "details"),
        .style = {.raw = has_tty, .timestamps = timestamps},
    };
    call->response->async_handler = merge;
    call->response->input = options;
    call->response->free_input = options_free;
    return true;
}

bool logs_get(ApiCall *call)
{
    bool of_task = call->kind != KIND_SERVICE;
    json_auto_t *object =
        of_task ? manager_get_task(call->manager, call->reference, NULL)
                : manager_get(call->manager, KIND_SERVICE, call->reference, false, NULL);
    return object ? prepare_merge(call, object, of_task)
                  : refuse(&call->refusal, REFUSED_NOT_FOUND, "", "%s %s not found",
                           of_task ? "task" : "service", call->reference);
}
