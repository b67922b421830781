#include "serve/agent/exit_events.h"

/* {"event": ["die", "died"]}: Podman filters by its own word, though it then says Docker's. */
#define DEATHS "/events?filters=%7B%22event%22%3A%5B%22die%22%2C%22died%22%5D%7D"

struct Exits {
    Loop *loop;
    const Runtime *runtime;
    void (*on_exit)(const char *task_id, void *data);
    void *data;
    Timer *restart;
    GString *pending; /* the errand's */
};

typedef struct {
    const Exits *exits;
    char *task_id;
} Hint;

static void deliver(void *data)
{
    g_autofree Hint *hint = data;
    g_autofree char *task_id = hint->task_id;
    hint->exits->on_exit(task_id, hint->exits->data);
}

/* An event is a line of JSON, and a container's name ends with its task's ID. */
static void on_piece(const char *piece, size_t size, void *data)
{
    const Exits *exits = data;
    GString *text = g_string_append_len(exits->pending, piece, (gssize)size);
    for (const char *end; (end = memchr(text->str, '\n', text->len));
         g_string_erase(text, 0, end + 1 - text->str)) {
        json_auto_t *event = json_loadb(text->str, (size_t)(end - text->str), 0, NULL);
        const char *dot = strrchr(json_text(event, "Actor.Attributes.name"), '.');
        if (dot)
            loop_post(exits->loop, deliver,
                      g_memdup2(&(Hint){exits, g_strdup(dot + 1)}, sizeof(Hint)));
    }
}

static void on_hang_up(G_GNUC_UNUSED const EngineReply *reply, void *data)
{
    g_string_truncate(((const Exits *)data)->pending, 0);
}

static void listen_for_exits(void *data)
{
    Exits *exits = data;
    g_autoptr(Engine) engine =
        runtime_connect(exits->runtime, RUNTIME_TIMEOUT, &exits->loop->closing, NULL);
    if (!engine)
        return;
    engine_send(engine, &(EngineRequest){.path = DEATHS, .raw = true, .on_data = on_piece},
                on_hang_up, exits);
    engine_run(engine);
}

static void start_later(void *data)
{
    timer_set(((const Exits *)data)->restart, SECOND);
}

static void start(void *data)
{
    Exits *exits = data;
    if (!cancel_requested(&exits->loop->closing) &&
        !loop_send_errand(exits->loop, listen_for_exits, start_later, exits, NULL))
        start_later(exits);
}

Exits *exits_watch(Loop *loop, const Runtime *runtime,
                   void (*on_exit)(const char *task_id, void *data), void *data)
{
    Exits *exits = g_new(Exits, 1);
    *exits =
        (Exits){loop, runtime, on_exit, data, timer_new(loop, start, exits), g_string_new(NULL)};
    start(exits);
    return exits;
}

void exits_free(Exits *exits)
{
    timer_free(exits->restart);
    g_string_free(exits->pending, TRUE);
    g_free(exits);
}
