#include "swarm/nodes/routes_internal.h"

#include "swarm/cluster/address.h"
#include "swarm/cluster/roster.h"
#include "swarm/spec/object.h"

static bool is_reached_by(const Engine *engine, const char *scheme)
{
    return g_str_has_prefix(engine_name(engine), scheme);
}

/* The host may be anybody's, so it gets no agent, no forwarded port and no password. */
static void restrict_ssh(json_t *route)
{
    json_put(route, "ssh.options",
             json_pack("{ssssssssssss}", "ForwardAgent", "no", "ForwardX11", "no",
                       "ClearAllForwardings", "yes", "PasswordAuthentication", "no",
                       "KbdInteractiveAuthentication", "no", "ConnectTimeout", "10"));
}

/* Why the note's address cannot be used from here, or NULL. */
static const char *note_refusal(const Engine *manager, const char *host)
{
    if (!address_check_url(host, NULL))
        return "it holds no engine's address";
    if (is_reached_by(manager, "unix:") || g_str_has_prefix(host, "ssh:"))
        return NULL;
    if (g_str_has_prefix(host, "unix:"))
        return "it names a socket, and the manager is on another machine";
    return is_reached_by(manager, "tcp:")
               ? NULL
               : "it names a TCP port, and only a cluster file can give the TLS settings for that";
}

static json_t *route_by_note(const Engine *manager, const json_t *swarm, const json_t *node)
{
    json_auto_t *note = roster_read(swarm, object_id(node));
    const char *host = json_text(note, "host");
    const char *refusal = note ? note_refusal(manager, host) : "there is none";
    json_t *route = json_pack("{ssssss*}", "name", "the note of \"berth cluster\" in the swarm",
                              "host", host, "refusal", refusal);
    json_put(route, "ssh.host_key", json_incref(json_at(note, "ssh.host_key")));
    restrict_ssh(route);
    if (is_reached_by(manager, "unix:"))
        json_put(route, "tls", json_incref(json_at(note, "tls")));
    return route;
}

/* A manager can report 0.0.0.0 as its own address. */
static char *ip_of(const json_t *node)
{
    g_auto(Address) address = {0};
    const char *text = json_text_or(node, "ManagerStatus.Addr", json_text(node, "Status.Addr"));
    return address_parse(text, &address) && address.is_ip && !address_is_wildcard(&address)
               ? g_steal_pointer(&address.host)
               : NULL;
}

/* With the manager's user, port and socket. The address is often private, hence the second way. */
static void add_routes_by_address(json_t *routes, const Engine *manager, const json_t *node)
{
    g_autofree char *ip = ip_of(node);
    g_autoptr(GUri) uri = g_uri_parse(engine_name(manager), G_URI_FLAGS_NONE, NULL);
    if (!is_reached_by(manager, "ssh:") || !uri || !ip) {
        json_array_append_new(
            routes, json_pack("{ssss}", "name", "its address, by SSH", "refusal",
                              ip ? "the manager is not reached by SSH" : "it reports no address"));
        return;
    }
    const char *user = g_uri_get_user(uri);
    int port = g_uri_get_port(uri);
    g_autofree char *host =
        g_uri_join(G_URI_FLAGS_NONE, "ssh", user, ip, port, g_uri_get_path(uri), NULL, NULL);
    g_autofree char *jump =
        g_uri_join(G_URI_FLAGS_NONE, "ssh", user, g_uri_get_host(uri), port, "", NULL, NULL);

    json_t *direct = json_pack("{ssss}", "name", "its address, by SSH", "host", host);
    restrict_ssh(direct);
    json_t *jumping = json_deep_copy(direct);
    json_put(jumping, "name", json_string("its address, by SSH through the manager"));
    json_put(jumping, "ssh.options.ProxyJump", json_string(jump + strlen("ssh://")));
    json_array_append_new(routes, direct);
    json_array_append_new(routes, jumping);
}

json_t *routes_to_node(const Engine *manager, const json_t *swarm, const json_t *node)
{
    json_t *routes = json_pack("[o]", route_by_note(manager, swarm, node));
    add_routes_by_address(routes, manager, node);
    return routes;
}

Engine *route_connect(const json_t *route, void *data, GError **error)
{
    const RouteOrigin *origin = data;
    const Engine *manager = origin->manager;
    const HttpTarget *like = engine_target(manager);
    if (!g_str_has_prefix(like->url, "https:") ||
        !g_str_has_prefix(json_text(route, "host"), "tcp:")) {
        const MachineAccess access = {origin->settings, engine_timeout(manager),
                                      engine_cancel(manager)};
        return machine_connect_entry(route, &access, error);
    }
    const EngineChoice choice = {json_text(route, "host"),         .tls = true,
                                 .tls_verify = !like->skip_verify, .ca_file = like->ca_file,
                                 .cert_file = like->cert_file,     .key_file = like->key_file,
                                 .ca_text = like->ca_text};
    return engine_connect(&choice, origin->settings, engine_timeout(manager),
                          engine_cancel(manager), error);
}
