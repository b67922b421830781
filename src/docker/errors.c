#include "docker/errors.h"

#include <errno.h>

#define NEEDS_TLS "HTTP request to an HTTPS server"
#define PROXY_ADVICE "check the proxy, or add the engine's host to NO_PROXY"

enum { MESSAGE_LIMIT = 1000 };

static const struct {
    const char *phrase, *advice;
} swarm_faults[] = {
    {"Worker nodes can't", "is a worker; point berth at a manager, with -H or DOCKER_HOST"},
    {"not a swarm manager", "is not a swarm manager; run \"docker swarm init\" there, or point "
                            "berth at a manager, with -H or DOCKER_HOST"},
    {"needs to be unlocked", "is locked; run \"docker swarm unlock\" there"},
    {"does not have a leader",
     "has no leader; bring more than half of the swarm's managers back online"},
};

bool engine_protocol_error(const Engine *engine, const char *what, GError **error)
{
    return fail(error, ERROR_PROTOCOL,
                "%s does not answer like a Docker engine (%s); check the address, and any proxy on "
                "the way",
                engine_name(engine), what);
}

void engine_connection_error(const Engine *engine, const HttpReply *reply, GError **error)
{
    const GError *cause = reply->error;
    const char *advice = "check that Docker runs there, or choose another engine with -H; without "
                         "one, \"berth serve\" runs stacks on this machine";
    if (strstr(cause->message, g_strerror(EACCES)) &&
        g_str_has_prefix(engine_name(engine), "unix:"))
        advice = "join the group that owns the socket, or run as root";
    else if (reply->proxy)
        advice = PROXY_ADVICE;
    else if (g_str_has_suffix(engine_name(engine), "/berth.sock"))
        advice = "start \"berth serve\", or choose another engine with -H";
    else if (g_str_has_prefix(engine_name(engine), "ssh:"))
        advice = "check that ssh can log in there, and that docker runs for that user";
    else if (strstr(cause->message, "SSL") || strstr(cause->message, "certificate") ||
             strstr(cause->message, "key"))
        advice = "check the TLS settings and the files in DOCKER_CERT_PATH";

    if (cause->code == ERROR_CANCELLED)
        g_propagate_error(error, g_error_copy(cause));
    else if (cause->code == ERROR_PROTOCOL)
        engine_protocol_error(engine, cause->message, error);
    else
        fail(error, (ErrorCode)cause->code, "cannot reach the Docker engine at %s (%s); %s",
             engine_name(engine), cause->message, advice);
}

void engine_version_error(const Engine *engine, const HttpReply *reply, GError **error)
{
    g_autofree char *what =
        g_strconcat("it names no API version", reply->proxy ? " through " : "", reply->proxy, NULL);
    engine_protocol_error(engine, what, error);
}

void engine_status_error(const Engine *engine, const HttpReply *reply, const json_t *json,
                         GError **error)
{
    const char *message = json_text(json, "message");
    for (size_t i = 0; i < G_N_ELEMENTS(swarm_faults); i++)
        if (strstr(message, swarm_faults[i].phrase)) {
            fail(error, ERROR_UNREACHABLE, "the engine at %s %s", engine_name(engine),
                 swarm_faults[i].advice);
            return;
        }

    if (*message) {
        const char *plain =
            g_str_has_prefix(message, "rpc error:") ? strstr(message, "desc = ") : NULL;
        g_autofree char *shown =
            g_strndup(plain ? plain + strlen("desc = ") : message, MESSAGE_LIMIT);
        fail(error, reply->status == 404 ? ERROR_NOT_FOUND : ERROR_REFUSED, "%s", shown);
    } else if (reply->proxy && !strstr(reply->body->str, NEEDS_TLS)) {
        fail(error, reply->status == 429 ? ERROR_REFUSED : ERROR_PROTOCOL,
             "cannot reach the Docker engine at %s (through %s: HTTP status %ld); " PROXY_ADVICE,
             engine_name(engine), reply->proxy, reply->status);
    } else if (reply->status == 429) {
        fail(error, ERROR_REFUSED, "a proxy at %s limits your requests; try again later",
             engine_name(engine));
    } else if (reply->status / 100 == 3) {
        fail(error, ERROR_UNREACHABLE,
             "%s redirects, which berth does not follow for an engine; give the engine's own "
             "address",
             engine_name(engine));
    } else if (strstr(reply->body->str, NEEDS_TLS)) {
        fail(error, ERROR_UNREACHABLE,
             "the engine at %s needs TLS; set DOCKER_TLS_VERIFY=1 and DOCKER_CERT_PATH",
             engine_name(engine));
    } else {
        g_autofree char *status = g_strdup_printf("HTTP status %ld", reply->status);
        engine_protocol_error(engine, status, error);
    }
}
