/* A session's connections: to the registry, its token service, and wherever it redirects to. */
#include "image/registry_session_internal.h"

#include "base/each.h"
#include "image/certificates_internal.h"

#define ACCEPT                                                                                     \
    "Accept: application/vnd.oci.image.index.v1+json, "                                            \
    "application/vnd.oci.image.manifest.v1+json, "                                                 \
    "application/vnd.docker.distribution.manifest.list.v2+json, "                                  \
    "application/vnd.docker.distribution.manifest.v2+json, */*"

typedef struct {
    RegistryReply *reply;
    Cancel *timed_out;
} Sent;

RegistryCall *registry_call_new(const char *method, const char *url, const char *authorization)
{
    RegistryCall *call = g_new(RegistryCall, 1);
    *call = (RegistryCall){method, g_strdup(url), g_strdup(authorization)};
    return call;
}

static void reply_clear(RegistryReply *reply)
{
    g_clear_error(&reply->error);
    g_bytes_unref(reply->body);
    g_clear_pointer(&reply->headers, g_hash_table_unref);
    g_free(reply->proxy);
    *reply = (RegistryReply){0};
}

void registry_call_free(RegistryCall *call)
{
    if (!call)
        return;
    reply_clear(&call->reply);
    g_free(call->url);
    g_free(call->authorization);
    g_free(call->body);
    g_free(call);
}

const char *registry_call_header(const RegistryCall *call, const char *name)
{
    return call->reply.headers ? g_hash_table_lookup(call->reply.headers, name) : NULL;
}

/* The length of "SCHEME://HOST:PORT" in a URL of HTTP or HTTPS. */
static size_t origin_length(const char *url)
{
    const char *host = strstr(url, "://") + strlen("://");
    return (size_t)(host - url) + strcspn(host, "/?");
}

static void on_reply(const HttpReply *reply, void *data)
{
    g_autofree Sent *sent = data;
    *sent->reply = (RegistryReply){reply->error ? g_error_copy(reply->error) : NULL, reply->status,
                                   g_bytes_new(reply->body->str, reply->body->len),
                                   reply->error ? NULL : g_hash_table_ref(reply->headers),
                                   g_strdup(reply->proxy)};
    if (g_error_matches(reply->error, BERTH_ERROR, ERROR_TIMED_OUT))
        cancel_request(sent->timed_out);
}

static void queue(HttpClient *client, RegistryCall *call, Cancel *timed_out)
{
    HttpRequest request =
        call->like ? *call->like : (HttpRequest){call->method, .body = call->body};
    const char *const headers[] = {request.headers ? *request.headers : ACCEPT, call->authorization,
                                   NULL};
    request.path = call->url + origin_length(call->url);
    request.headers = headers;
    request.cancel = timed_out;
    request.abandonable = true;
    reply_clear(&call->reply);
    Sent *sent = g_new(Sent, 1);
    *sent = (Sent){&call->reply, timed_out};
    http_send(client, &request, on_reply, sent);
}

/* As in Docker, the registry's files also serve its token service and wherever it redirects to. */
static bool find_certificates(const RegistrySession *session, const char *origin,
                              Certificates *found, GError **error)
{
    const char *directory = session->access->certificates, *registry = session->image->registry;
    const char *host = strstr(origin, "://") + strlen("://");
    if (!directory || !g_str_has_prefix(origin, "https://"))
        return true;
    bool is_other = !g_str_equal(host, registry) && !g_str_equal(host, "..");
    return (!is_other || certificates_add(found, directory, host, error)) &&
           certificates_add(found, directory, registry, error);
}

static HttpClient *client_new(const RegistryAccess *access, char *origin,
                              const Certificates *certificates, guint choice, GError **error)
{
    const char *pair = each_item(certificates->clients, choice);
    g_autofree char *cert_file = pair ? g_strconcat(pair, ".cert", NULL) : NULL;
    g_autofree char *key_file = pair ? g_strconcat(pair, ".key", NULL) : NULL;
    const GString *authorities = certificates->authorities;
    const HttpTarget target = {origin,
                               .cert_file = cert_file,
                               .key_file = key_file,
                               .skip_verify = access->insecure,
                               .more_ca_text = authorities->len ? authorities->str : NULL,
                               .connect_timeout = access->connect_timeout,
                               .saves_handshakes = access->saves_handshakes};
    return http_client_new(&target, access->timeout, access->cancel, error);
}

/* A server refuses a client's certificate in the handshake, or, like nginx, after it. */
static bool may_want_other_certificate(const RegistryReply *reply)
{
    return g_error_matches(reply->error, BERTH_ERROR, ERROR_UNREACHABLE) || reply->status == 400 ||
           reply->status == 403;
}

/* libcurl offers one certificate. So all but the last are tried on `call`, until one is taken. */
static void queue_on_new_client(RegistrySession *session, char *origin, RegistryCall *call,
                                Cancel *timed_out)
{
    g_auto(Certificates) certificates = certificates_new();
    if (!find_certificates(session, origin, &certificates, &call->reply.error))
        return;
    for (guint i = 0;; i++) {
        reply_clear(&call->reply);
        HttpClient *client =
            client_new(session->access, origin, &certificates, i, &call->reply.error);
        if (!client)
            return;
        g_hash_table_insert(session->clients, g_strdup(origin), client);
        queue(client, call, timed_out);
        if (i + 1 >= certificates.clients->len)
            return;
        http_run(client);
        if (!may_want_other_certificate(&call->reply))
            return;
    }
}

/* A secure registry may not send berth, or its credentials, to where there is no TLS. */
static bool may_visit(const RegistrySession *session, const char *url)
{
    return g_str_has_prefix(url, "https://") ||
           (session->access->insecure && g_str_has_prefix(url, "http://"));
}

static void queue_by_origin(RegistrySession *session, RegistryCall *call, Cancel *timed_out)
{
    reply_clear(&call->reply);
    if (!may_visit(session, call->url)) {
        fail(&call->reply.error, ERROR_REFUSED, "it points to an address that is not HTTPS");
        return;
    }
    g_autofree char *origin = g_strndup(call->url, origin_length(call->url));
    HttpClient *client = g_hash_table_lookup(session->clients, origin);
    if (client)
        queue(client, call, timed_out);
    else
        queue_on_new_client(session, origin, call, timed_out);
}

void registry_send_all(RegistrySession *session, RegistryCall *const *calls, size_t count)
{
    if (!session->clients)
        session->clients = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                 (GDestroyNotify)http_client_free);
    Cancel timed_out = {0};
    for (size_t i = 0; i < count; i++)
        queue_by_origin(session, calls[i], &timed_out);

    GHashTableIter clients;
    g_hash_table_iter_init(&clients, session->clients);
    for (void *client; g_hash_table_iter_next(&clients, NULL, &client);)
        http_run(client);
}
