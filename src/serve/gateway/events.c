/* /events: those of the runtime and of the swarm, in the order in which they arrived. */
#include "serve/gateway/internal.h"

#include "base/text.h"
#include "serve/events/filter.h"

#include <string.h>

/* How long after `until` an event from before it may arrive. Podman polls its file of them. */
#define LATENESS (500 * MILLISECOND)

typedef struct {
    int64_t since, until; /* Unix nanoseconds */
    json_t *filters;
} Selection;

/* "SECONDS" or "SECONDS.FRACTION". It leaves `time` as it is if the parameter is absent. */
static bool read_time(const RequestTarget *target, const char *name, int64_t *time,
                      Refusal *refusal)
{
    const char *text = target_parameter(target, name);
    g_autofree char *duration = g_strconcat(text, "s", NULL);
    return !*text || (!text[strspn(text, "0123456789.")] && duration_parse(duration, time)) ||
           refuse_invalid(refusal, "", "%s must be a time in Unix seconds", name);
}

static bool read_selection(const RequestTarget *target, Selection *selection, Refusal *refusal)
{
    selection->since = *target_parameter(target, "until") ? 0 : g_get_real_time() * 1000;
    selection->until = NEVER;
    return selection->filters && event_filters_check(selection->filters, refusal) &&
           read_time(target, "since", &selection->since, refusal) &&
           read_time(target, "until", &selection->until, refusal) &&
           (selection->since <= selection->until ||
            refuse_invalid(refusal, "", "since cannot be after until"));
}

/* Returns false for the making and removal of a bridge, as its network has events of its own. */
static bool show_swarm_name(const Exchange *exchange, json_t *event)
{
    const char *name = json_text(event, "Actor.Attributes.name");
    if (!json_text_is(event, "Type", "network") || json_text_is(event, "scope", "swarm") ||
        !*runtime_network_id(name))
        return true;
    json_auto_t *networks = swarm_get(exchange, "/networks");
    const json_t *network = bridges_find_by_bridge(networks, name);
    if (!network || !g_strv_contains(WORDS("connect", "disconnect"), json_text(event, "Action")))
        return false;
    json_put(event, "Actor.ID", json_incref(json_at(network, "Id")));
    json_put(event, "Actor.Attributes.name", json_incref(json_at(network, "Name")));
    return true;
}

static void send_event(const Exchange *exchange, const Selection *selection, json_t *event)
{
    int64_t time = json_int(event, "timeNano");
    if (time < selection->since || time > selection->until || !show_swarm_name(exchange, event) ||
        !event_filters_pass(selection->filters, event))
        return;
    response_stream_json(exchange->request, json_incref(event));
}

Response events_stream(Exchange *exchange)
{
    g_auto(Refusal) refusal = {0};
    json_auto_t *filters = target_filters(&exchange->target, &refusal);
    Selection selection = {.filters = filters};
    if (!read_selection(&exchange->target, &selection, &refusal))
        return response_of_error((int)refusal.status, "%s", refusal.message);

    EventLog *log = exchange->gateway->events;
    uint64_t position = 0;
    response_begin_stream(exchange->request, "application/json");
    for (bool is_last = false; !is_last && !connection_is_closed(exchange->request->connection);) {
        is_last = g_get_real_time() * 1000 - LATENESS > selection.until;
        json_auto_t *events = event_log_read(log, &position, is_last ? 0 : EVENT_POLL_INTERVAL);
        /* The stream is left without its end, so the client knows that it has missed some. */
        if (!events)
            return (Response){0};
        JSON_EACH (event, events)
            send_event(exchange, &selection, event);
    }
    response_end_stream(exchange->request);
    return (Response){0};
}
