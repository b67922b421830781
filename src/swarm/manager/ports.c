#include "swarm/manager/ports.h"

#include "swarm/manager/users.h"

enum { FIRST_CHOSEN_PORT = 30000, LAST_CHOSEN_PORT = 32767 };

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

bool ports_check_conflicts(Manager *manager, const json_t *spec, const json_t *self,
                           Refusal *refusal)
{
    JSON_EACH (port, json_at(spec, PATH_PORTS)) {
        const json_t *holders = users_of_port(manager, port);
        JSON_EACH_MEMBER (id, held, holders) {
            const json_t *service = store_get(manager, KIND_SERVICE, id);
            if (service == self || !ports_conflict(port, held))
                continue;
            g_autofree char *key = port_key(held);
            return refuse_invalid(refusal, PATH_PORTS,
                                  "port %s is published by %s, in %s mode; choose another", key,
                                  object_name(service), json_text(held, "PublishMode"));
        }
    }
    return true;
}

/* `own` has, as keys, the numbers of the service's ports so far. False if it has this one. */
static bool take_number(const json_t *port, json_t *own)
{
    g_autofree char *key = port_key(port);
    return !json_object_get(own, key) && json_object_set(own, key, json_true()) == 0;
}

/* A key made of all the members of a port except its published number. */
static char *key_without_number(const json_t *port)
{
    json_auto_t *open = json_copy((json_t *)port);
    json_put(open, "PublishedPort", NULL);
    return json_format(open, JSON_COMPACT | JSON_SORT_KEYS);
}

/* A port with no published number keeps its previous one, whether that was chosen or asked for. */
static bool keep_number(json_t *port, const json_t *numbers, json_t *own)
{
    g_autofree char *key = key_without_number(port);
    JSON_EACH (number, json_object_get(numbers, key)) {
        json_put(port, "PublishedPort", json_incref(number));
        if (take_number(port, own))
            return true;
    }
    return false;
}

/* As an engine does, continue from the last number that was chosen. */
static void choose_number(Manager *manager, json_t *port, json_t *own)
{
    json_t *last = users_last_ports(manager);
    const char *protocol = json_text_or(port, "Protocol", "tcp");
    int64_t number = json_int(last, protocol) ?: LAST_CHOSEN_PORT;
    for (int tried = FIRST_CHOSEN_PORT; tried <= LAST_CHOSEN_PORT; tried++) {
        number = number == LAST_CHOSEN_PORT ? FIRST_CHOSEN_PORT : number + 1;
        json_put(port, "PublishedPort", json_integer(number));
        if (json_is_blank(users_of_port(manager, port)) && take_number(port, own)) {
            json_put(last, protocol, json_integer(number));
            return;
        }
    }
    json_put(port, "PublishedPort", NULL);
}

static void give_numbers(Manager *manager, const json_t *service, const json_t *ports)
{
    json_auto_t *own = json_object(), *numbers = json_object();
    JSON_EACH (port, ports)
        take_number(port, own);
    JSON_EACH (held, json_at(service, "Endpoint.Ports")) {
        g_autofree char *key = key_without_number(held);
        json_array_append(json_ensure_array(numbers, key), json_at(held, "PublishedPort"));
    }
    JSON_EACH (port, ports)
        if (is_ingress(port) && !json_at(port, "PublishedPort") && !keep_number(port, numbers, own))
            choose_number(manager, port, own);
}

void ports_allocate(Manager *manager, json_t *service)
{
    json_t *ports = json_deep_copy(json_at(service, "Spec." PATH_PORTS));
    if (ports)
        give_numbers(manager, service, ports);
    json_t *asked = json_incref(json_at(service, "Spec.EndpointSpec")) ?: json_object();
    json_put(service, "Endpoint", json_pack("{soso*}", "Spec", asked, "Ports", ports));
    users_note(manager, service);
}
