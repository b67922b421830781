#include "engine/engine.h"

#include <errno.h>
#include <inttypes.h>

#define FRESH_FOR (5 * SECOND)

enum { MESSAGE_LIMIT = 1000 };

typedef struct {
    const Engine *engine;
    bool raw;
    void (*on_data)(const char *chunk, size_t size, void *data);
    EngineDone *done;
    void *data;
} Call;

/* A GET that was sent before anyone needed its reply. */
typedef struct {
    Call *call; /* NULL once it has an owner, or has ended */
    const char *path;
    int64_t stale_at;
    Cancel unwanted;
} Ahead;

struct Engine {
    HttpClient *http;
    char *name;
    int api;
    int64_t timeout;
    const Cancel *cancel;
    Ahead ahead;
};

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

bool engine_nonsense(const Engine *engine, const char *what, GError **error)
{
    return fail(error, ERROR_NONSENSE,
                "%s does not answer like a Docker engine (%s); check the address, and any proxy on "
                "the way",
                engine->name, what);
}

static void explain_silence(const Engine *engine, const GError *cause, GError **error)
{
    const char *advice = "check that Docker runs there, or choose another engine with -H; without "
                         "one, \"berth serve\" runs stacks on this machine";
    if (strstr(cause->message, g_strerror(EACCES)) && g_str_has_prefix(engine->name, "unix:"))
        advice = "join the group that owns the socket, or run as root";
    else if (g_str_has_prefix(engine->name, "ssh:"))
        advice = "check that ssh can log in there, and that docker runs for that user";
    else if (strstr(cause->message, "SSL") || strstr(cause->message, "certificate") ||
             strstr(cause->message, "key"))
        advice = "check the TLS settings and the files in DOCKER_CERT_PATH";

    if (cause->code == ERROR_CANCELLED)
        g_propagate_error(error, g_error_copy(cause));
    else if (cause->code == ERROR_NONSENSE)
        engine_nonsense(engine, cause->message, error);
    else
        fail(error, (ErrorCode)cause->code, "cannot reach the Docker engine at %s (%s); %s",
             engine->name, cause->message, advice);
}

static void explain_refusal(const Engine *engine, const HttpReply *reply, const json_t *json,
                            GError **error)
{
    const char *message = json_text(json, "message");
    for (size_t i = 0; i < G_N_ELEMENTS(swarm_faults); i++)
        if (strstr(message, swarm_faults[i].phrase)) {
            fail(error, ERROR_UNREACHABLE, "the engine at %s %s", engine->name,
                 swarm_faults[i].advice);
            return;
        }

    if (*message) {
        const char *plain =
            g_str_has_prefix(message, "rpc error:") ? strstr(message, "desc = ") : NULL;
        g_autofree char *shown =
            g_strndup(plain ? plain + strlen("desc = ") : message, MESSAGE_LIMIT);
        fail(error, reply->status == 404 ? ERROR_NOT_FOUND : ERROR_REFUSED, "%s", shown);
    } else if (reply->status == 429) {
        fail(error, ERROR_REFUSED, "a proxy at %s limits your requests; try again later",
             engine->name);
    } else if (reply->status / 100 == 3) {
        fail(error, ERROR_UNREACHABLE,
             "%s redirects, which berth does not follow for an engine; give the engine's own "
             "address",
             engine->name);
    } else if (strstr(reply->body->str, "HTTP request to an HTTPS server")) {
        fail(error, ERROR_UNREACHABLE,
             "the engine at %s needs TLS; set DOCKER_TLS_VERIFY=1 and DOCKER_CERT_PATH",
             engine->name);
    } else {
        g_autofree char *status = g_strdup_printf("HTTP status %ld", reply->status);
        engine_nonsense(engine, status, error);
    }
}

static void on_reply(const HttpReply *http, void *data)
{
    g_autofree Call *call = data;
    g_autoptr(GError) error = NULL;
    json_auto_t *json = json_parse(http->body->str, http->body->len);
    if (http->error)
        explain_silence(call->engine, http->error, &error);
    else if (http->status >= 300)
        explain_refusal(call->engine, http, json, &error);
    else if (!json && !call->raw && http->body->len)
        engine_nonsense(call->engine, "its reply is not JSON", &error);

    const EngineReply reply = {error, http->status, json, http->body, http->time};
    call->done(&reply, call->data);
}

static void on_data(const char *chunk, size_t size, void *data)
{
    const Call *call = data;
    call->on_data(chunk, size, call->data);
}

void engine_set_keeper(Engine *engine, HttpKeeper *keeper, void *data)
{
    http_set_keeper(engine->http, keeper, data);
}

static Call *queue(Engine *engine, const EngineRequest *request, const Cancel *cancel,
                   EngineDone *done, void *data)
{
    g_autofree char *path =
        g_strdup_printf("/v%d.%d%s", engine->api / 100, engine->api % 100, request->path);
    g_autofree char *body = request->body ? json_format(request->body, JSON_COMPACT) : NULL;
    g_autofree char *auth = request->registry_auth
                                ? g_strconcat("X-Registry-Auth: ", request->registry_auth, NULL)
                                : NULL;
    const GByteArray *tar = request->archive;
    const char *const headers[] = {
        tar ? "Content-Type: application/x-tar" : "Content-Type: application/json", auth, NULL};
    Call *call = g_new(Call, 1);
    *call = (Call){engine, request->raw, request->on_data, done, data};
    const HttpRequest http = {request->method,
                              path,
                              tar ? (const char *)tar->data : body,
                              headers + (!body && !tar),
                              request->delay,
                              request->urgent,
                              request->on_data ? on_data : NULL,
                              cancel,
                              .body_size = tar ? tar->len : 0,
                              .abandonable = request->abandonable};
    http_send(engine->http, &http, on_reply, call);
    return call;
}

static void on_unwanted(G_GNUC_UNUSED const EngineReply *reply, void *ahead)
{
    ((Ahead *)ahead)->call = NULL;
}

void engine_send_ahead(Engine *engine, const char *path)
{
    Ahead *ahead = &engine->ahead;
    *ahead = (Ahead){.path = path, .stale_at = clock_now() + MIN(FRESH_FOR, engine->timeout / 2)};
    ahead->call =
        queue(engine, &(EngineRequest){.path = path}, &ahead->unwanted, on_unwanted, ahead);
    http_flush(engine->http);
}

void engine_send(Engine *engine, const EngineRequest *request, EngineDone *done, void *data)
{
    Ahead *ahead = &engine->ahead;
    if (ahead->call && !request->method && g_str_equal(request->path, ahead->path) &&
        clock_now() < ahead->stale_at)
        *g_steal_pointer(&ahead->call) = (Call){engine, .done = done, .data = data};
    else
        queue(engine, request, NULL, done, data);
}

void engine_run(Engine *engine)
{
    if (engine->ahead.call)
        cancel_request(&engine->ahead.unwanted);
    http_run(engine->http);
}

typedef struct {
    json_t *json;
    GError **error;
} Answer;

static void on_answer(const EngineReply *reply, void *data)
{
    Answer *answer = data;
    if (reply->error)
        g_propagate_error(answer->error, g_error_copy(reply->error));
    else
        answer->json = json_incref(reply->json) ?: json_null();
}

json_t *engine_call(Engine *engine, const EngineRequest *request, GError **error)
{
    Answer answer = {NULL, error};
    engine_send(engine, request, on_answer, &answer);
    engine_run(engine);
    return answer.json;
}

/* 0 if `text` is no version. */
static int api_parse(const char *text)
{
    guint64 minor = 0;
    text += *text == 'v';
    bool valid = g_str_has_prefix(text, "1.") &&
                 g_ascii_string_to_unsigned(text + 2, 10, 0, 99, &minor, NULL);
    return valid ? 100 + (int)minor : 0;
}

typedef struct {
    Engine *engine;
    GError *error;
} Ping;

static void on_ping(const HttpReply *reply, void *data)
{
    Ping *ping = data;
    ping->engine->api = api_parse(g_hash_table_lookup(reply->headers, "api-version") ?: "");
    json_auto_t *json = json_loadb(reply->body->str, reply->body->len, 0, NULL);
    if (reply->error)
        explain_silence(ping->engine, reply->error, &ping->error);
    else if (reply->status >= 300)
        explain_refusal(ping->engine, reply, ping->engine->api ? json : NULL, &ping->error);
    else if (!ping->engine->api)
        engine_nonsense(ping->engine, "it names no API version", &ping->error);
}

static bool negotiate(Engine *engine, const char *chosen, GError **error)
{
    Ping ping = {engine};
    http_send(engine->http, &(HttpRequest){.path = "/_ping"}, on_ping, &ping);
    http_run(engine->http);
    if (ping.error) {
        g_propagate_error(error, ping.error);
        return false;
    }
    if (engine->api < OLDEST_API)
        return fail(
            error, ERROR_REFUSED,
            "the engine at %s speaks API 1.%d; upgrade it to Docker 20.10 (API 1.41) or later",
            engine->name, engine->api % 100);
    if (chosen && (api_parse(chosen) < OLDEST_API || api_parse(chosen) > engine->api))
        return fail(error, ERROR_INVALID,
                    "DOCKER_API_VERSION is %s, and must be from 1.41 to 1.%d here; it can be unset",
                    chosen, engine->api % 100);
    engine->api = chosen ? api_parse(chosen) : engine->api;
    return true;
}

Engine *engine_connect(const EngineChoice *choice, const DockerSettings *settings, int64_t timeout,
                       const Cancel *cancel, GError **error)
{
    g_auto(HttpTarget) target = {0};
    if (!engine_address(choice, settings, &target, error))
        return NULL;
    g_autoptr(Engine) engine = g_new0(Engine, 1);
    engine->name = g_str_has_prefix(target.url, "http")
                       ? g_strconcat("tcp", strchr(target.url, ':'), NULL)
                       : g_strdup(target.url);
    engine->timeout = timeout;
    engine->cancel = cancel;
    target.ca_text = g_strdup(choice->ca_text);
    engine->http = http_client_new(&target, timeout, cancel, error);
    if (engine->http && choice->cert_text && choice->key_text)
        http_set_identity(engine->http, choice->cert_text, choice->key_text);
    if (!engine->http ||
        !negotiate(engine, docker_settings_getenv(settings, "DOCKER_API_VERSION"), error))
        return NULL;
    return g_steal_pointer(&engine);
}

void engine_free(Engine *engine)
{
    if (!engine)
        return;
    if (engine->ahead.call)
        engine_run(engine);
    http_client_free(engine->http);
    g_free(engine->name);
    g_free(engine);
}

int engine_api(const Engine *engine)
{
    return engine->api;
}

const char *engine_name(const Engine *engine)
{
    return engine->name;
}

int64_t engine_timeout(const Engine *engine)
{
    return engine->timeout;
}

const Cancel *engine_cancel(const Engine *engine)
{
    return engine->cancel;
}

bool engine_check_cancel(const Engine *engine, GError **error)
{
    return !cancel_requested(engine->cancel) || fail(error, ERROR_CANCELLED, "interrupted");
}

char *engine_path(const char *collection, const char *name, const char *suffix)
{
    g_autofree char *escaped = g_uri_escape_string(name, "/:@", FALSE);
    return g_strconcat("/", collection, "/", escaped, suffix, NULL);
}

char *engine_update_path(Kind kind, const char *id, int64_t version)
{
    g_autofree char *update = g_strdup_printf("/update?version=%" PRId64, version);
    return engine_path(kind_plural(kind), id, update);
}
