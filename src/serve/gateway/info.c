/* /info: the swarm's description of this machine, with the runtime's counts as they are now. */
#include "serve/gateway/internal.h"

static void put_count(json_t *info, const char *name, size_t count)
{
    json_put(info, name, json_integer((json_int_t)count));
}

static size_t count_in_state(const json_t *containers, const char *state)
{
    size_t count = 0;
    JSON_EACH (container, containers)
        count += json_text_is(container, "State", state);
    return count;
}

/* From the lists, as Podman's own /info runs several programs and takes most of a second. */
static bool add_counts(const Exchange *exchange, json_t *info)
{
    json_auto_t *containers = forward_get(exchange, "/containers/json?all=1");
    json_auto_t *images = containers ? forward_get(exchange, "/images/json?all=1") : NULL;
    if (!images)
        return false;
    size_t running = count_in_state(containers, "running");
    size_t paused = count_in_state(containers, "paused");
    put_count(info, "Containers", json_array_size(containers));
    put_count(info, "ContainersRunning", running);
    put_count(info, "ContainersPaused", paused);
    put_count(info, "ContainersStopped", json_array_size(containers) - running - paused);
    put_count(info, "Images", json_array_size(images));
    return true;
}

Response info_get(Exchange *exchange)
{
    Response response = swarm_pass(exchange);
    json_t *info = response_json(&response);
    if (!info)
        return response;
    response_clear(&response);
    if (!add_counts(exchange, info))
        json_array_append_new(json_at(info, "Warnings"),
                              json_string("Its runtime does not answer, so nothing is counted."));
    return response_of_json(200, info);
}
