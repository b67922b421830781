/*
 * Waiting for a container's removal, as "docker run --rm" does.
 *
 * Podman 4 keeps a CPU busy meanwhile, and then gives no exit status, so a failure would pass for a
 * success. Its events have the status.
 */
#include "serve/gateway/internal.h"

/* How often to look at the container itself, in case its events are lost. */
#define CHECK_INTERVAL (5 * SECOND)

typedef struct {
    const Exchange *exchange;
    const char *id;
    uint64_t position;
    json_int_t status;
    bool knows_status, removed;
} Wait;

/* Returns false if events were missed. */
static bool read_events(Wait *wait)
{
    json_auto_t *events =
        event_log_read(wait->exchange->gateway->events, &wait->position, EVENT_POLL_INTERVAL);
    JSON_EACH (event, events) {
        if (!json_text_is(event, "Type", "container") || !json_text_is(event, "Actor.ID", wait->id))
            continue;
        wait->removed |= json_text_is(event, "Action", "destroy");
        if (json_text_is(event, "Action", "die")) {
            wait->status = g_ascii_strtoll(json_text(event, "Actor.Attributes.exitCode"), NULL, 10);
            wait->knows_status = true;
        }
    }
    return events != NULL;
}

static bool is_gone(const Wait *wait)
{
    g_autofree char *filter = runtime_filter_by("id", wait->id);
    json_auto_t *found = forward_get(wait->exchange, "/containers/json?all=1&%s", filter);
    return found && json_is_blank(found);
}

static json_t *await_removal(Wait *wait)
{
    int64_t next_check = clock_now() + CHECK_INTERVAL;
    for (bool was_gone = false; !wait->removed;) {
        if (connection_is_closed(wait->exchange->request->connection))
            return NULL;
        if (!read_events(wait))
            wait->position = 0;
        if (clock_now() < next_check)
            continue;
        if (was_gone)
            break;
        was_gone = is_gone(wait);
        next_check = clock_now() + CHECK_INTERVAL;
    }
    /* One that is removed before it starts has no exit. */
    return wait->removed || wait->knows_status
               ? json_pack("{sI}", "StatusCode", wait->status)
               : json_pack("{sis{ss}}", "StatusCode", -1, "Error", "Message",
                           "the container is gone, and Podman has not told its exit status");
}

Response containers_wait(Exchange *exchange)
{
    if (!runtime_is_podman_before(exchange->runtime, "5") ||
        !g_str_equal(target_parameter(&exchange->target, "condition"), "removed"))
        return forward_streaming(exchange);
    g_autofree char *path = engine_path("containers", exchange->reference, "/json");
    json_auto_t *container = forward_get(exchange, "%s", path);
    if (!container)
        return forward_streaming(exchange);

    /* The client starts the container only when it has the head of this response. */
    response_begin_stream(exchange->request, "application/json");
    json_t *outcome = await_removal(&(Wait){exchange, json_text(container, "Id"),
                                            .status = json_int(container, "State.ExitCode")});
    if (outcome) {
        response_stream_json(exchange->request, outcome);
        response_end_stream(exchange->request);
    }
    return (Response){0};
}
