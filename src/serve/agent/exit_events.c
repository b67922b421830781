#include "serve/agent/exit_events.h"

#include "serve/loop/timer.h"

/* {"event": ["die", "died"]}: Podman filters by "died", though its events say "die". */
#define EVENTS_PATH "/events?filters=%7B%22event%22%3A%5B%22die%22%2C%22died%22%5D%7D"

struct ExitEvents {
    Loop *loop;
    const Runtime *runtime;
    void (*on_exit)(const char *task_id, void *data);
    void *data;
    Timer *restart;
    GString *pending; /* used only by the background job */
};

typedef struct {
    const ExitEvents *exit_events;
    char *task_id;
} ExitEvent;

static void deliver(void *data)
{
    g_autofree ExitEvent *event = data;
    g_autofree char *task_id = event->task_id;
    event->exit_events->on_exit(task_id, event->exit_events->data);
}

/* An event is a line of JSON, and a container's name ends with its task's ID. */
static void on_chunk(const char *chunk, size_t size, void *data)
{
    const ExitEvents *exit_events = data;
    GString *text = g_string_append_len(exit_events->pending, chunk, (gssize)size);
    for (const char *end; (end = memchr(text->str, '\n', text->len));
         g_string_erase(text, 0, end + 1 - text->str)) {
        json_auto_t *event = json_loadb(text->str, (size_t)(end - text->str), 0, NULL);
        const char *dot = strrchr(json_text(event, "Actor.Attributes.name"), '.');
        if (dot)
            loop_post(exit_events->loop, deliver,
                      g_memdup2(&(ExitEvent){exit_events, g_strdup(dot + 1)}, sizeof(ExitEvent)));
    }
}

static void on_stream_end(G_GNUC_UNUSED const EngineReply *reply, void *data)
{
    g_string_truncate(((const ExitEvents *)data)->pending, 0);
}

static void listen_for_exits(void *data)
{
    ExitEvents *exit_events = data;
    g_autoptr(Engine) engine =
        runtime_connect(exit_events->runtime, RUNTIME_TIMEOUT, &exit_events->loop->closing, NULL);
    if (!engine)
        return;
    engine_send(engine, &(EngineRequest){.path = EVENTS_PATH, .raw = true, .on_data = on_chunk},
                on_stream_end, exit_events);
    engine_run(engine);
}

static void start_later(void *data)
{
    timer_set(((const ExitEvents *)data)->restart, SECOND);
}

static void start(void *data)
{
    ExitEvents *exit_events = data;
    if (!cancel_requested(&exit_events->loop->closing) &&
        !loop_start_job(exit_events->loop, listen_for_exits, start_later, exit_events, NULL))
        start_later(exit_events);
}

ExitEvents *exit_events_watch(Loop *loop, const Runtime *runtime,
                              void (*on_exit)(const char *task_id, void *data), void *data)
{
    ExitEvents *exit_events = g_new(ExitEvents, 1);
    *exit_events = (ExitEvents){
        loop, runtime, on_exit, data, timer_new(loop, start, exit_events), g_string_new(NULL)};
    start(exit_events);
    return exit_events;
}

void exit_events_free(ExitEvents *exit_events)
{
    timer_free(exit_events->restart);
    g_string_free(exit_events->pending, TRUE);
    g_free(exit_events);
}
