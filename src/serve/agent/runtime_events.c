#include "serve/agent/runtime_events.h"

#include "serve/loop/timer.h"

#include <inttypes.h>

/* How much older than the newest event another can be, unless it is a repeat. */
#define MAX_DISORDER (10 * SECOND)

struct RuntimeEvents {
    Loop *loop;
    const Runtime *runtime;
    EventLog *log;
    ContainerObserver *observer;
    void *data;
    Timer *restart;

    /* Used only by the background job. */
    GString *pending;
    int64_t newest; /* the time of an event, in Unix nanoseconds */
};

typedef struct {
    const RuntimeEvents *events;
    json_t *event;
} Delivery;

static void deliver(void *data)
{
    g_autofree Delivery *delivery = data;
    delivery->events->observer(delivery->event, delivery->events->data);
    json_decref(delivery->event);
}

/* Events come again after a new connection, and when Podman shortens its file of them. */
static bool is_repeat(RuntimeEvents *events, const json_t *event)
{
    int64_t time = json_int(event, "timeNano");
    int64_t newest = MIN(events->newest, g_get_real_time() * 1000); /* the clock may be set back */
    events->newest = MAX(newest, time);
    return time <= newest && (time < newest - MAX_DISORDER || event_log_has(events->log, event));
}

static void take_event(RuntimeEvents *events, json_t *event)
{
    bool of_container = json_text_is(event, "Type", "container");
    /* Podman's word for it. */
    if (of_container && json_text_is(event, "Action", "remove")) {
        json_put(event, "Action", json_string("destroy"));
        json_put(event, "status", json_string("destroy"));
    }
    /* A Docker may have a swarm of its own. */
    if (json_text_is(event, "scope", "swarm") || is_repeat(events, event))
        return;
    event_log_add(events->log, event);
    if (of_container)
        loop_post(events->loop, deliver,
                  g_memdup2(&(Delivery){events, json_deep_copy(event)}, sizeof(Delivery)));
}

/* An event is a line of JSON. */
static void on_chunk(const char *chunk, size_t size, void *data)
{
    RuntimeEvents *events = data;
    GString *text = g_string_append_len(events->pending, chunk, (gssize)size);
    for (const char *end; (end = memchr(text->str, '\n', text->len));
         g_string_erase(text, 0, end + 1 - text->str)) {
        json_auto_t *event = json_loadb(text->str, (size_t)(end - text->str), 0, NULL);
        if (json_at(event, "Type"))
            take_event(events, event);
    }
}

static void on_stream_end(G_GNUC_UNUSED const EngineReply *reply, void *data)
{
    g_string_truncate(((const RuntimeEvents *)data)->pending, 0);
}

static void follow(void *data)
{
    RuntimeEvents *events = data;
    g_autoptr(Engine) engine =
        runtime_connect(events->runtime, INT32_MAX * MILLISECOND, &events->loop->closing, NULL);
    if (!engine)
        return;
    g_autofree char *path = g_strdup_printf("/events?since=%" PRId64, events->newest / SECOND);
    engine_send(engine, &(EngineRequest){.path = path, .raw = true, .on_data = on_chunk},
                on_stream_end, events);
    engine_run(engine);
}

static void start_later(void *data)
{
    timer_set(((const RuntimeEvents *)data)->restart, SECOND);
}

static void start(void *data)
{
    RuntimeEvents *events = data;
    if (!cancel_requested(&events->loop->closing) &&
        !loop_start_job(events->loop, follow, start_later, events, NULL))
        start_later(events);
}

RuntimeEvents *runtime_events_follow(Loop *loop, const Runtime *runtime, EventLog *log,
                                     ContainerObserver *observer, void *data)
{
    RuntimeEvents *events = g_new(RuntimeEvents, 1);
    *events = (RuntimeEvents){
        .loop = loop,
        .runtime = runtime,
        .log = log,
        .observer = observer,
        .data = data,
        .restart = timer_new(loop, start, events),
        .pending = g_string_new(NULL),
        .newest = g_get_real_time() * 1000,
    };
    start(events);
    return events;
}

void runtime_events_free(RuntimeEvents *events)
{
    timer_free(events->restart);
    g_string_free(events->pending, TRUE);
    g_free(events);
}
