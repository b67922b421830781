#include "serve/agent/gc.h"

#define GATHERING (100 * MILLISECOND)
#define RETRY_INTERVAL (10 * SECOND)

/* In this order, as a network goes only after its containers. */
static const struct {
    const char *collection, *list, *label, *removal;
} sorts[] = {
    {"containers", "/containers/json?all=1&", LABEL_TASK_ID, "?force=1&v=1"},
    {"networks", "/networks?", LABEL_NETWORK_ID, "?force=1"},
};

struct Sweeper {
    Loop *loop;
    const Runtime *runtime;
    bool (*is_kept)(const char *id, void *data);
    void *data;
    Timer *timer;
    bool requested, busy;

    /* An errand's, while it is busy. */
    json_t *found; /* by the path that removes it, the ID that it stands for */
    bool failed;
};

static void list(void *data)
{
    Sweeper *sweeper = data;
    g_autoptr(Engine) engine =
        runtime_connect(sweeper->runtime, RUNTIME_TIMEOUT, &sweeper->loop->closing, NULL);
    g_autofree char *filter = runtime_filter(sweeper->runtime, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(sorts); i++) {
        json_auto_t *all =
            engine ? runtime_call(engine, NULL, NULL, NULL, "%s%s", sorts[i].list, filter) : NULL;
        sweeper->failed |= !all;
        JSON_EACH (item, all) {
            g_autofree char *path =
                engine_path(sorts[i].collection, json_text(item, "Id"), sorts[i].removal);
            /* The filter is not relied on, as the runtime may have the containers of others. */
            if (g_str_equal(spec_label(item, LABEL_SERVE), sweeper->runtime->swarm_id))
                json_object_set_new(sweeper->found, path,
                                    json_string(spec_label(item, sorts[i].label)));
        }
    }
}

static void remove_found(void *data)
{
    Sweeper *sweeper = data;
    g_autoptr(Engine) engine =
        runtime_connect(sweeper->runtime, RUNTIME_TIMEOUT, &sweeper->loop->closing, NULL);
    JSON_EACH_MEMBER (path, id, sweeper->found)
        sweeper->failed |= !engine || !runtime_do(engine, "DELETE", NULL, NULL, "%s", path);
}

static void finish(void *data)
{
    Sweeper *sweeper = data;
    json_object_clear(sweeper->found);
    sweeper->busy = false;
    if (sweeper->requested || sweeper->failed)
        timer_set(sweeper->timer, sweeper->requested ? GATHERING : RETRY_INTERVAL);
}

static void send_errand(Sweeper *sweeper, LoopCall *work, LoopCall *done)
{
    if (loop_send_errand(sweeper->loop, work, done, sweeper, NULL))
        return;
    sweeper->failed = true;
    finish(sweeper);
}

static void judge(void *data)
{
    Sweeper *sweeper = data;
    json_auto_t *found = sweeper->found;
    sweeper->found = json_object();
    JSON_EACH_MEMBER (path, id, found)
        if (!sweeper->is_kept(json_text(id, ""), sweeper->data))
            json_object_set(sweeper->found, path, id);
    if (json_is_blank(sweeper->found))
        finish(sweeper);
    else
        send_errand(sweeper, remove_found, finish);
}

static void start(void *data)
{
    Sweeper *sweeper = data;
    if (cancel_requested(&sweeper->loop->closing))
        return;
    sweeper->busy = true;
    sweeper->requested = sweeper->failed = false;
    send_errand(sweeper, list, judge);
}

Sweeper *sweeper_new(Loop *loop, const Runtime *runtime,
                     bool (*is_kept)(const char *id, void *data), void *data)
{
    Sweeper *sweeper = g_new(Sweeper, 1);
    *sweeper = (Sweeper){
        loop, runtime, is_kept, data, timer_new(loop, start, sweeper), .found = json_object()};
    return sweeper;
}

void sweeper_free(Sweeper *sweeper)
{
    timer_free(sweeper->timer);
    json_decref(sweeper->found);
    g_free(sweeper);
}

void sweeper_request(Sweeper *sweeper)
{
    if (!sweeper->requested && !sweeper->busy)
        timer_set(sweeper->timer, GATHERING);
    sweeper->requested = true;
}
