#include "docker/errors.h"

#include "docker/errors_internal.h"

#include <errno.h>

#define NEEDS_TLS "HTTP request to an HTTPS server"
#define PROXY_ADVICE "check the proxy, or add the engine's host to NO_PROXY"

enum { MESSAGE_LIMIT = 1000 };

static const struct {
    const char *phrase, *advice;
    Remedy remedy;
} swarm_faults[] = {
    {"Worker nodes can't", "is a worker; point berth at a manager", REMEDY_CHOOSE_MANAGER},
    {"not a swarm manager",
     "is not a swarm manager; run \"docker swarm init\" there, or point berth at a manager",
     REMEDY_CHOOSE_MANAGER},
    {"needs to be unlocked", "is locked; run \"docker swarm unlock\" there"},
    {"does not have a leader",
     "has no leader; bring more than half of the swarm's managers back online"},
};

static const struct {
    const char *phrase;
    EngineCause cause;
} phrases[] = {
    {"out of sequence", CAUSE_OUT_OF_SEQUENCE},
    {"only updates to Labels", CAUSE_ONLY_LABELS},
    {"no leader", CAUSE_ELECTION},
    {"does not have a leader", CAUSE_ELECTION},
    {"leadership", CAUSE_ELECTION},
    {"deadline exceeded", CAUSE_ELECTION},
    {"context canceled", CAUSE_ELECTION},
    {"transport is closing", CAUSE_ELECTION},
    {"raft", CAUSE_ELECTION},
    {"as a manager", CAUSE_ELECTION},
    {"quorum", CAUSE_QUORUM},
    {"--advertise-addr", CAUSE_NEEDS_ADVERTISE},
    {"already exists", CAUSE_ALREADY_EXISTS},
    {"is already in use", CAUSE_PORT_IN_USE},
    {"is in use by task", CAUSE_NETWORK_HAS_TASKS},
    {"has active endpoints", CAUSE_NETWORK_HAS_ENDPOINTS},
    {"in use", CAUSE_VOLUME_IN_USE},
    {"conflict:", CAUSE_IMAGE_IN_USE},
    /* Docker up to 28 only logs why a pull failed, and then reports that the image is missing. */
    {"No such image", CAUSE_PULL_FAILED},
    {"pull access denied", CAUSE_PULL_FAILED},
    {"failed to resolve", CAUSE_PULL_FAILED},
    {"unauthorized", CAUSE_PULL_FAILED},
    {"no basic auth credentials", CAUSE_PULL_FAILED},
    {"no longer meets constraints", CAUSE_CONSTRAINTS_UNMET},
    {"non-zero exit", CAUSE_EXIT_STATUS},
    {"Error grabbing logs", CAUSE_LOGS_FAILED},
    {"is not available", CAUSE_NODE_UNAVAILABLE},
    {"disconnected unexpectedly", CAUSE_NODE_UNAVAILABLE},
};

static unsigned causes_in(const char *text, unsigned wanted)
{
    unsigned causes = 0;
    for (size_t i = 0; *text && i < G_N_ELEMENTS(phrases); i++)
        if ((phrases[i].cause & wanted) && strstr(text, phrases[i].phrase))
            causes |= phrases[i].cause;
    return causes;
}

bool engine_text_has(const char *text, EngineCause causes)
{
    return causes_in(text, causes) != 0;
}

bool engine_error_has(const GError *error, EngineCause causes)
{
    return (error_causes(error) & causes) != 0;
}

bool engine_protocol_error(const Engine *engine, const char *what, GError **error)
{
    return fail(error, ERROR_PROTOCOL,
                "%s does not answer like a Docker engine (%s); check the address, and any proxy on "
                "the way",
                engine_name(engine), what);
}

typedef struct {
    const char *text;
    Remedy remedy;
} ConnectionAdvice;

/* `reason` is from libcurl or the system. */
static ConnectionAdvice advise(const char *address, const char *reason, bool through_proxy)
{
    if (strstr(reason, g_strerror(EACCES)) && g_str_has_prefix(address, "unix:"))
        return (ConnectionAdvice){"; join the group that owns the socket, or run as root"};
    if (through_proxy)
        return (ConnectionAdvice){"; " PROXY_ADVICE};
    if (g_str_has_suffix(address, "/berth.sock"))
        return (ConnectionAdvice){"", REMEDY_START_SERVE};
    if (g_str_has_prefix(address, "ssh:"))
        return (ConnectionAdvice){
            "; check that ssh can log in there, and that docker runs for that user"};
    if (strstr(reason, "SSL") || strstr(reason, "certificate") || strstr(reason, "key"))
        return (ConnectionAdvice){"; check the TLS settings", REMEDY_CHECK_CERTIFICATES};
    return (ConnectionAdvice){"; check that Docker runs there", REMEDY_CHOOSE_ENGINE};
}

void engine_connection_error(const Engine *engine, const HttpReply *reply, GError **error)
{
    const GError *cause = reply->error;
    ConnectionAdvice advice = advise(engine_name(engine), cause->message, reply->proxy != NULL);
    if (cause->code == ERROR_CANCELLED)
        g_propagate_error(error, g_error_copy(cause));
    else if (cause->code == ERROR_PROTOCOL)
        engine_protocol_error(engine, cause->message, error);
    else
        fail_as(error, (ErrorCode)cause->code, DIAGNOSIS(.remedy = advice.remedy),
                "cannot reach the Docker engine at %s (%s)%s", engine_name(engine), cause->message,
                advice.text);
}

void engine_version_error(const Engine *engine, const HttpReply *reply, GError **error)
{
    g_autofree char *what =
        g_strconcat("it names no API version", reply->proxy ? " through " : "", reply->proxy, NULL);
    engine_protocol_error(engine, what, error);
}

static void describe_status(const Engine *engine, const HttpReply *reply, const char *message,
                            GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(swarm_faults); i++)
        if (strstr(message, swarm_faults[i].phrase)) {
            fail_as(error, ERROR_UNREACHABLE, DIAGNOSIS(.remedy = swarm_faults[i].remedy),
                    "the engine at %s %s", engine_name(engine), swarm_faults[i].advice);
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
        fail_as(error, ERROR_UNREACHABLE, DIAGNOSIS(.remedy = REMEDY_ENABLE_TLS),
                "the engine at %s needs TLS", engine_name(engine));
    } else {
        g_autofree char *status = g_strdup_printf("HTTP status %ld", reply->status);
        engine_protocol_error(engine, status, error);
    }
}

void engine_status_error(const Engine *engine, const HttpReply *reply, const json_t *json,
                         GError **error)
{
    const char *message = json_text(json, "message");
    GError *failure = NULL;
    describe_status(engine, reply, message, &failure);
    error_set_causes(failure, causes_in(message, UINT_MAX));
    g_propagate_error(error, failure);
}

void engine_stream_error(const char *message, GError **error)
{
    const char *plain = strstr(message, "desc = ");
    GError *failure = NULL;
    fail(&failure, ERROR_UNREACHABLE, "%s", plain ? plain + strlen("desc = ") : message);
    error_set_causes(failure, causes_in(message, UINT_MAX));
    g_propagate_error(error, failure);
}
