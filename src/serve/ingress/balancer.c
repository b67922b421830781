#include "serve/ingress/internal.h"

#include "serve/loop/socket.h"
#include "swarm/spec/service.h"

#include <inttypes.h>
#include <unistd.h>

#define RETRY_INTERVAL (2 * SECOND)
#define WARNING_INTERVAL (10 * MINUTE)

static void ingress_port_free(void *data)
{
    IngressPort *ingress = data;
    int fd = event_get_fd(ingress->event);
    event_free(ingress->event);
    close(fd);
    timer_free(ingress->accept_timer);
    g_clear_pointer(&ingress->flows, g_hash_table_unref);
    g_free(ingress->service_id);
    g_free(ingress->target);
    g_free(ingress);
}

static bool is_tcp(const json_t *port)
{
    return json_text_is(port, "Protocol", "tcp");
}

static int open_socket(const json_t *port, GError **error)
{
    return socket_publish(is_tcp(port) ? SOCK_STREAM : SOCK_DGRAM,
                          (int)json_int(port, "PublishedPort"), error);
}

static IngressPort *ingress_port_new(Balancer *balancer, const json_t *port, GError **error)
{
    int fd = open_socket(port, error);
    if (fd < 0)
        return NULL;
    IngressPort *ingress = g_new0(IngressPort, 1);
    ingress->balancer = balancer;
    (is_tcp(port) ? tcp_listen : udp_listen)(ingress, fd);
    return ingress;
}

char *balancer_target_key(const json_t *port)
{
    return g_strdup_printf("%" PRId64 "/%s", json_int(port, "TargetPort"),
                           json_text(port, "Protocol"));
}

/* Reuses the socket in `before` if there is one, so that a port that stays is never closed. */
static bool ensure_port(Balancer *balancer, GHashTable *before, const char *service_id,
                        const json_t *port, GError **error)
{
    g_autofree char *key = port_key(port);
    g_autofree void *old_key = NULL;
    IngressPort *ingress = NULL;
    if (!g_hash_table_steal_extended(before, key, &old_key, (void **)&ingress) &&
        !(ingress = ingress_port_new(balancer, port, error)))
        return false;
    g_free(ingress->service_id);
    g_free(ingress->target);
    ingress->service_id = g_strdup(service_id);
    ingress->target = balancer_target_key(port);
    g_hash_table_insert(balancer->ports, g_steal_pointer(&key), ingress);
    return true;
}

static void note_unbound(const Balancer *balancer, const json_t *warned_of, const json_t *port,
                         const GError *error)
{
    g_autofree char *key = port_key(port);
    if (!json_object_get(warned_of, key))
        loop_warn(balancer->loop, "%s; it is tried again until it is free", error->message);
    json_object_set(balancer->unbound, key, json_true());
    timer_set(balancer->retry, RETRY_INTERVAL);
}

static GHashTable *port_table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, ingress_port_free);
}

static void sync_ports(void *data)
{
    Balancer *balancer = data;
    g_autoptr(GHashTable) before = balancer->ports;
    json_auto_t *warned_of = balancer->unbound;
    balancer->ports = port_table_new();
    balancer->unbound = json_object();
    JSON_EACH_MEMBER (service_id, ports, balancer->wanted)
        JSON_EACH (port, ports) {
            g_autoptr(GError) error = NULL;
            if (!ensure_port(balancer, before, service_id, port, &error))
                note_unbound(balancer, warned_of, port, error);
        }
}

Balancer *balancer_new(Loop *loop, size_t descriptors)
{
    Balancer *balancer = g_new(Balancer, 1);
    *balancer = (Balancer){
        .loop = loop,
        /* Two for a TCP connection, and one for a UDP client. */
        .max_clients = (unsigned)MIN(MAX_INGRESS_CLIENTS, descriptors / 3),
        .wanted = json_object(),
        .replicas = json_object(),
        .ports = port_table_new(),
        .unbound = json_object(),
        .retry = timer_new(loop, sync_ports, balancer),
        .relays = g_hash_table_new(NULL, NULL),
    };
    return balancer;
}

void balancer_free(Balancer *balancer)
{
    if (!balancer)
        return;
    tcp_close_all(balancer);
    g_hash_table_unref(balancer->relays);
    g_hash_table_unref(balancer->ports);
    json_decref(balancer->wanted);
    json_decref(balancer->replicas);
    json_decref(balancer->unbound);
    timer_free(balancer->retry);
    g_free(balancer);
}

void balancer_publish(Balancer *balancer, const char *service_id, const json_t *ports)
{
    json_auto_t *ingress = json_array();
    JSON_EACH (port, ports)
        if (json_text_is(port, "PublishMode", "ingress") && json_int(port, "PublishedPort"))
            json_array_append(ingress, port);
    json_t *wanted = json_is_blank(ingress) ? NULL : ingress;
    if (json_same(wanted, json_object_get(balancer->wanted, service_id)))
        return;
    if (wanted)
        json_object_set(balancer->wanted, service_id, wanted);
    else
        json_object_del(balancer->wanted, service_id);
    sync_ports(balancer);
}

bool balancer_can_publish(const Balancer *balancer, const json_t *port, GError **error)
{
    g_autofree char *key = port_key(port);
    if (g_hash_table_contains(balancer->ports, key) || json_object_get(balancer->unbound, key))
        return true;
    int fd = open_socket(port, error);
    return fd >= 0 && close(fd) == 0;
}

void balancer_set_replica(Balancer *balancer, const char *service_id, const char *task_id,
                          json_t *targets)
{
    json_t *replicas = json_ensure_object(balancer->replicas, service_id);
    if (json_is_blank(targets))
        json_object_del(replicas, task_id);
    else
        json_object_set(replicas, task_id, targets);
    if (json_is_blank(replicas))
        json_object_del(balancer->replicas, service_id);
}

bool balancer_has_connections(const Balancer *balancer, const char *task_id)
{
    return tcp_has_connections(balancer, task_id);
}

bool balancer_has_room(Balancer *balancer, unsigned count, const char *protocol)
{
    if (count >= balancer->max_clients && clock_now() >= balancer->next_warning) {
        balancer->next_warning = clock_now() + WARNING_INTERVAL;
        loop_warn(balancer->loop,
                  "ingress has its limit of %u %s clients, and takes no more until one leaves",
                  balancer->max_clients, protocol);
    }
    return count < balancer->max_clients;
}

GArray *balancer_replicas(const Balancer *balancer, const char *service_id, const char *target)
{
    GArray *replicas = g_array_new(FALSE, FALSE, sizeof(Replica));
    JSON_EACH_MEMBER (task_id, targets, json_object_get(balancer->replicas, service_id)) {
        const Replica replica = {task_id, (int)json_int(targets, target)};
        if (replica.port)
            g_array_append_val(replicas, replica);
    }
    return replicas;
}
