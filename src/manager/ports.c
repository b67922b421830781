/* Published ports, across the swarm. Two in host mode clash only on a node: see filters.c. */
#include "manager/store.h"

enum { FIRST_CHOSEN_PORT = 30000, LAST_CHOSEN_PORT = 32767 };

/* Where a service has ports: those that it asked for, and those that it was given. */
static const char *const holdings[] = {"Spec." PATH_PORTS, "Endpoint.Ports"};

static bool is_ingress(const json_t *port)
{
    return json_text_is(port, "PublishMode", "ingress");
}

bool ports_need_ingress(const json_t *spec)
{
    JSON_EACH (port, json_at(spec, PATH_PORTS))
        if (is_ingress(port))
            return true;
    return false;
}

static const json_t *find_conflict(const json_t *service, const json_t *port)
{
    for (size_t i = 0; i < G_N_ELEMENTS(holdings); i++)
        JSON_EACH (held, json_at(service, holdings[i]))
            if (ports_conflict(port, held))
                return held;
    return NULL;
}

bool ports_check_conflicts(const Manager *manager, const json_t *spec, const json_t *self,
                           Refusal *refusal)
{
    JSON_EACH (port, json_at(spec, PATH_PORTS))
        JSON_EACH_MEMBER (id, service, manager->shelves[KIND_SERVICE].by_id) {
            const json_t *held = service == self ? NULL : find_conflict(service, port);
            g_autofree char *key = held ? port_key(held) : NULL;
            if (held)
                return refuse_invalid(refusal, PATH_PORTS,
                                      "port %s is published by %s, in %s mode; choose another", key,
                                      object_name(service), json_text(held, "PublishMode"));
        }
    return true;
}

static bool is_listed(const json_t *port, const json_t *own)
{
    JSON_EACH (other, own)
        if (other != port && ports_overlap(port, other))
            return true;
    return false;
}

static bool is_free(const Manager *manager, const json_t *port, const json_t *own)
{
    JSON_EACH_MEMBER (id, service, manager->shelves[KIND_SERVICE].by_id)
        if (find_conflict(service, port))
            return false;
    return !is_listed(port, own);
}

/* A port that is left open keeps the number that it had, whether that was chosen or asked for. */
static bool keep_number(const json_t *service, json_t *port, const json_t *own)
{
    JSON_EACH (held, json_at(service, "Endpoint.Ports")) {
        json_put(port, "PublishedPort", json_incref(json_at(held, "PublishedPort")));
        if (json_at(port, "PublishedPort") && json_same(held, port) && !is_listed(port, own))
            return true;
    }
    return false;
}

static void choose_number(const Manager *manager, json_t *port, const json_t *own)
{
    for (int number = FIRST_CHOSEN_PORT; number <= LAST_CHOSEN_PORT; number++) {
        json_put(port, "PublishedPort", json_integer(number));
        if (is_free(manager, port, own))
            return;
    }
    json_put(port, "PublishedPort", NULL);
}

void ports_allocate(const Manager *manager, json_t *service)
{
    json_t *ports = json_deep_copy(json_at(service, "Spec." PATH_PORTS));
    JSON_EACH (port, ports)
        if (is_ingress(port) && !json_at(port, "PublishedPort") &&
            !keep_number(service, port, ports))
            choose_number(manager, port, ports);
    json_t *asked = json_incref(json_at(service, "Spec.EndpointSpec")) ?: json_object();
    json_put(service, "Endpoint", json_pack("{soso*}", "Spec", asked, "Ports", ports));
}
