#include "kube/watch.h"

/* The server ends each watch after this time, so that none runs long on expired credentials. */
enum { WATCH_SECONDS = 300 };

static void resume(KubeWatch *watch);

static void note_failure(KubeWatch *watch, const char *message)
{
    g_clear_error(&watch->error);
    fail(&watch->error, ERROR_UNREACHABLE, "%s", message);
}

static void take_event(KubeWatch *watch, const json_t *event)
{
    json_t *object = json_at(event, "object");
    if (json_text_is(event, "type", "ERROR")) {
        /* Usually 410 Gone. A new list also recovers from a version that is too new. */
        g_clear_pointer(&watch->version, g_free);
        return;
    }
    if (!watch->version || !*json_text(object, "metadata.resourceVersion"))
        return;
    g_free(watch->version);
    watch->version = g_strdup(json_text(object, "metadata.resourceVersion"));
    watch->has_events = true;
    g_clear_error(&watch->error);
    if (json_text_is(event, "type", "DELETED"))
        json_object_del(watch->objects, json_text(object, "metadata.uid"));
    else if (!json_text_is(event, "type", "BOOKMARK"))
        json_object_set(watch->objects, json_text(object, "metadata.uid"), object);
}

static void on_events(const char *chunk, size_t size, void *data)
{
    KubeWatch *watch = data;
    GString *pending = g_string_append_len(watch->pending, chunk, (gssize)size);
    const char *start = pending->str, *fresh = start + pending->len - size;
    for (const char *end;
         (end = memchr(fresh, '\n', pending->len - (size_t)(fresh - pending->str)));
         start = fresh = end + 1) {
        json_auto_t *event = json_loadb(start, (size_t)(end - start), JSON_ALLOW_NUL, NULL);
        take_event(watch, event);
    }
    g_string_erase(pending, 0, start - pending->str);
}

static void on_watch_end(const KubeReply *reply, void *data)
{
    KubeWatch *watch = data;
    /* Without permission to watch, repeated lists give the same result. */
    if (reply->status / 100 == 4)
        g_clear_pointer(&watch->version, g_free);
    if (reply->error && reply->status != 410 && !watch->has_events)
        note_failure(watch, reply->error->message);
    watch->failures = watch->has_events ? 0 : watch->failures + 1;
    resume(watch);
}

static void on_list(const KubeReply *reply, void *data)
{
    KubeWatch *watch = data;
    if (reply->error) {
        note_failure(watch, reply->error->message);
        watch->failures++;
        watch->ended = !watch->objects;
    } else {
        g_clear_error(&watch->error);
        json_decref(watch->objects);
        watch->objects = json_object();
        JSON_EACH (item, json_at(reply->json, "items"))
            json_object_set(watch->objects, json_text(item, "metadata.uid"), item);
        watch->version = g_strdup(json_text(reply->json, "metadata.resourceVersion"));
    }
    resume(watch);
}

static void resume(KubeWatch *watch)
{
    watch->ended |= cancel_requested(&watch->stop);
    if (watch->ended)
        return;
    KubeRequest request = {
        .path = watch->path, .delay = kube_backoff(watch->failures), .cancel = &watch->stop};
    if (!watch->version) {
        kube_list(watch->kube, &request, on_list, watch);
        return;
    }
    g_autofree char *version = g_uri_escape_string(watch->version, NULL, FALSE);
    g_autofree char *path = g_strdup_printf(
        "%s&watch=true&allowWatchBookmarks=true&timeoutSeconds=%d&resourceVersion=%s", watch->path,
        WATCH_SECONDS, version);
    request.path = path;
    request.on_data = on_events;
    watch->has_events = false;
    g_string_truncate(watch->pending, 0);
    kube_send(watch->kube, &request, on_watch_end, watch);
}

KubeWatch *kube_watch_start(Kube *kube, const char *path)
{
    KubeWatch *watch = g_new(KubeWatch, 1);
    *watch = (KubeWatch){.kube = kube, .path = g_strdup(path), .pending = g_string_new(NULL)};
    resume(watch);
    return watch;
}

void kube_watch_stop(KubeWatch *watch)
{
    cancel_request(&watch->stop);
}

void kube_watch_free(KubeWatch *watch)
{
    if (!watch)
        return;
    json_decref(watch->objects);
    g_clear_error(&watch->error);
    g_free(watch->path);
    g_free(watch->version);
    g_string_free(watch->pending, TRUE);
    g_free(watch);
}
