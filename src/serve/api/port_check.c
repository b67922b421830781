#include "serve/api/port_check.h"

#include "swarm/manager/api/serve_limits.h"
#include "swarm/spec/service.h"

/* Swarm's own conflict check has passed, so a task that holds the port is about to stop. */
static bool is_held_by_task(const Api *api, const json_t *port)
{
    json_auto_t *tasks = manager_select(api->state->manager, "tasks", NULL, NULL);
    JSON_EACH (task, tasks)
        JSON_EACH (held, json_at(task, "Status.PortStatus.Ports"))
            if (ports_overlap(port, held))
                return true;
    return false;
}

static bool admit(Kind kind, const json_t *spec, Refusal *refusal, void *data)
{
    const Api *api = data;
    JSON_EACH (port, kind == KIND_SERVICE ? json_at(spec, PATH_PORTS) : NULL) {
        g_autoptr(GError) error = NULL;
        if (!json_text_is(port, "PublishMode", "ingress") || !json_int(port, "PublishedPort") ||
            balancer_can_publish(api->balancer, port, &error) || is_held_by_task(api, port))
            continue;
        g_autofree char *name = port_format(port);
        return cannot_honour(refusal, PATH_PORTS, "the port %s: it %s", name, error->message);
    }
    return true;
}

void port_check_enable(Api *api)
{
    api->state->admit = admit;
    api->state->admit_data = api;
}
