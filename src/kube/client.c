#include "kube/client.h"

#include "base/units.h"
#include "http/client.h"
#include "kube/identity_internal.h"

#define FIRST_BACKOFF (250 * MILLISECOND)

/* A busy API server often throttles, so that gets more retries than a failure. */
enum { MAX_FAILURES = 5, MAX_THROTTLES = 10, MAX_RETRY_AFTER = 60 };

struct Kube {
    const KubeConfig *config;
    HttpClient *http;
    bool has_answered; /* before any reply, a failure to connect probably means a wrong address */

    KubeIdentity *identity;
    unsigned generation; /* of the identity */
    GError *renewal_error;

    void (*tick)(void *data);
    void *tick_data;
};

typedef struct {
    Kube *kube;
    KubeRequest request;
    char *path, *body;
    unsigned generation, failures, throttles;
    bool was_unauthorized;
    KubeDone *done;
    void *data;
} Call;

int64_t kube_backoff(unsigned failures)
{
    return failures ? FIRST_BACKOFF << MIN(failures - 1, 4) : 0;
}

static bool describe_target(const json_t *cluster, HttpTarget *target, GError **error)
{
    target->url = g_strdup(json_text(cluster, "server"));
    while (g_str_has_suffix(target->url, "/"))
        *strrchr(target->url, '/') = '\0';
    target->skip_verify = json_flag(cluster, "insecure-skip-tls-verify");
    target->proxy = g_strdup(json_text_or(cluster, "proxy-url", NULL));

    const char *name = json_text(cluster, "tls-server-name");
    g_autoptr(GUri) uri = *name ? g_uri_parse(target->url, G_URI_FLAGS_ENCODED, NULL) : NULL;
    if (uri) {
        target->connect_to = g_strdup(g_uri_get_host(uri));
        g_free(target->url);
        target->url = g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(uri), NULL, name,
                                 g_uri_get_port(uri), g_uri_get_path(uri), NULL, NULL);
    }
    return kube_config_pem(cluster, "certificate-authority", &target->ca_text, error);
}

/* If this fails, the old identity stays in use, because it may still be valid. */
static void renew_identity(Kube *kube)
{
    g_clear_error(&kube->renewal_error);
    kube->generation++;
    KubeIdentity *identity = kube_identity_obtain(kube->config, &kube->renewal_error);
    if (!identity) {
        if (kube->identity)
            kube->identity->expiry = 0;
        return;
    }
    kube_identity_free(kube->identity);
    kube->identity = identity;
    if (identity->certificate)
        http_set_identity(kube->http, identity->certificate, identity->key);
}

Kube *kube_new(const KubeConfig *config, int64_t timeout, GError **error)
{
    g_autoptr(Kube) kube = g_new0(Kube, 1);
    kube->config = config;
    g_auto(HttpTarget) target = {0};
    if (!describe_target(config->cluster, &target, error) ||
        !(kube->http = http_client_new(&target, timeout, NULL, error)))
        return NULL;
    renew_identity(kube);
    if (kube->identity)
        return g_steal_pointer(&kube);
    g_propagate_error(error, g_steal_pointer(&kube->renewal_error));
    return NULL;
}

void kube_free(Kube *kube)
{
    if (!kube)
        return;
    http_client_free(kube->http);
    kube_identity_free(kube->identity);
    g_clear_error(&kube->renewal_error);
    g_free(kube);
}

char *kube_path(const Kube *kube, const char *api, const char *rest, ...)
{
    va_list arguments;
    va_start(arguments, rest);
    g_autofree char *tail = g_strdup_vprintf(rest, arguments);
    va_end(arguments);
    return g_strconcat(api, "/namespaces/", kube->config->namespace, "/", tail, NULL);
}

static HttpDone on_reply;

static void on_data(const char *chunk, size_t size, void *data)
{
    const Call *call = data;
    call->request.on_data(chunk, size, call->data);
}

static void send_call(Call *call, int64_t delay)
{
    Kube *kube = call->kube;
    if (kube->identity->expiry && clock_now() >= kube->identity->expiry)
        renew_identity(kube);
    call->generation = kube->generation;

    const KubeRequest *request = &call->request;
    g_autoptr(GPtrArray) headers = g_ptr_array_new();
    g_ptr_array_extend(headers, kube->identity->headers, NULL, NULL);
    g_ptr_array_add(headers, (char *)"Accept: application/json, */*");
    if (call->body)
        g_ptr_array_add(headers, (char *)(g_str_equal(request->method, "PATCH")
                                              ? "Content-Type: application/merge-patch+json"
                                              : "Content-Type: application/json"));
    g_ptr_array_add(headers, NULL);
    http_send(kube->http,
              &(HttpRequest){request->method, call->path, call->body,
                             (const char *const *)headers->pdata, delay,
                             .on_data = request->on_data ? on_data : NULL,
                             .cancel = request->cancel, .sent_once = true},
              on_reply, call);
}

void kube_send(Kube *kube, const KubeRequest *request, KubeDone *done, void *data)
{
    Call *call = g_new(Call, 1);
    *call = (Call){kube,
                   *request,
                   g_strdup(request->path),
                   request->body ? json_format(request->body, JSON_COMPACT) : NULL,
                   .done = done,
                   .data = data};
    send_call(call, request->delay);
}

/* The delay before another try, or -1 if there is to be none. */
static int64_t retry_delay(Call *call, const HttpReply *reply)
{
    Kube *kube = call->kube;
    if (reply->status == 401 && kube->identity->renewable && !call->was_unauthorized) {
        call->was_unauthorized = true;
        if (call->generation == kube->generation)
            renew_identity(kube);
        return 0;
    }
    const char *after = g_hash_table_lookup(reply->headers, "retry-after");
    if (reply->status == 429 || (reply->status >= 500 && after)) {
        guint64 seconds = 1;
        g_ascii_string_to_unsigned(after ?: "", 10, 0, G_MAXUINT64, &seconds, NULL);
        return ++call->throttles > MAX_THROTTLES ? -1
                                                 : (int64_t)MIN(seconds, MAX_RETRY_AFTER) * SECOND;
    }
    bool lost = reply->error && reply->error->code != ERROR_CANCELLED &&
                (kube->has_answered || reply->broke);
    bool unavailable = reply->status >= 502 && reply->status <= 504;
    if (call->request.on_data || !(lost || unavailable))
        return -1;
    return ++call->failures < MAX_FAILURES ? kube_backoff(call->failures) : -1;
}

static void set_error(const Call *call, const HttpReply *reply, const json_t *json, GError **error)
{
    const Kube *kube = call->kube;
    const char *server = json_text(kube->config->cluster, "server");
    ErrorCode code = reply->status == 404 ? ERROR_NOT_FOUND : ERROR_REFUSED;
    if (reply->error && reply->error->code == ERROR_CANCELLED)
        fail(error, ERROR_CANCELLED, "%s", reply->error->message);
    else if (reply->error)
        fail(error, (ErrorCode)reply->error->code, "cannot reach Kubernetes at %s: %s", server,
             reply->error->message);
    else if (reply->status == 401)
        fail(error, code, "Kubernetes at %s does not accept your credentials%s%s", server,
             kube->renewal_error ? ", and " : "",
             kube->renewal_error ? kube->renewal_error->message : "");
    else if (reply->status / 100 != 2 && json_text_is(json, "kind", "Status"))
        fail(error, code, "%s", json_text_or(json, "message", json_text(json, "reason")));
    else if (reply->status / 100 != 2)
        fail(error, code, "%s answers with HTTP status %ld%s%s", server, reply->status,
             reply->proxy ? " through " : "", reply->proxy ?: "");
    else if (!call->request.on_data && !json_at(json, "kind"))
        fail(error, ERROR_PROTOCOL, "%s does not answer as Kubernetes does", server);
}

/* From the header `299 - "text"`. */
static char *warning_of(const HttpReply *reply)
{
    const char *header = g_hash_table_lookup(reply->headers, "warning") ?: "";
    json_auto_t *text =
        json_loads(strchr(header, '"') ?: "", JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL);
    return g_strdup(json_string_value(text));
}

static void on_reply(const HttpReply *reply, void *data)
{
    Call *call = data;
    call->kube->has_answered |= !reply->error;
    int64_t delay = retry_delay(call, reply);
    if (delay >= 0) {
        send_call(call, delay);
        return;
    }
    json_auto_t *json = json_loadb(reply->body->str, reply->body->len, JSON_ALLOW_NUL, NULL);
    g_autofree char *warning = warning_of(reply);
    g_autoptr(GError) error = NULL;
    set_error(call, reply, json, &error);
    call->done(&(KubeReply){error, reply->status, json, warning}, call->data);
    g_free(call->path);
    g_free(call->body);
    g_free(call);
}

static TickResult on_tick(void *data, G_GNUC_UNUSED const char **reason)
{
    const Kube *kube = data;
    kube->tick(kube->tick_data);
    return TICK_GO;
}

void kube_run(Kube *kube, void (*tick)(void *data), void *data)
{
    kube->tick = tick;
    kube->tick_data = data;
    http_set_tick(kube->http, tick ? on_tick : NULL, kube);
    http_run(kube->http);
}
