/* /info: the swarm's description of this machine, with the runtime's counts as they are now. */
#include "serve/gateway/internal.h"

#include "base/text.h"

Response info_get(Exchange *exchange)
{
    Response response = swarm_pass(exchange);
    json_t *info = response_json(&response);
    if (!info)
        return response;
    response_clear(&response);

    json_auto_t *current = forward_get(exchange, "/info");
    for (const char *const *name = WORDS("Containers", "ContainersRunning", "ContainersPaused",
                                         "ContainersStopped", "Images", "SystemTime");
         *name; name++)
        json_put(info, *name, json_incref(json_at(current, *name)));
    if (!current)
        json_array_append_new(json_at(info, "Warnings"),
                              json_string("Its runtime does not answer, so nothing is counted."));
    return response_of_json(200, info);
}
