#include "monitor/routes_internal.h"

#include "base/text.h"
#include "base/units.h"
#include "monitor/address_internal.h"
#include "monitor/page_files.h"

#include <inttypes.h>

/* GitHub sends no more than this. */
#define HOOK_BODY_LIMIT (25 * MIB)

#define PLAIN_TEXT "text/plain; charset=utf-8"

typedef struct Route Route;

typedef struct {
    const Site *site;
    struct MHD_Connection *connection;
    const Route *route;
    GHmac *hmac; /* of the body, if the route takes one */
    size_t size;
} Exchange;

struct Route {
    const char *path;
    enum MHD_Result (*answer)(const Exchange *exchange);
    const char *type, *content;
};

static const char *const common_headers[][2] = {
    {"Cache-Control", "no-store"},
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'; trusted-types 'none'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "no-referrer"},
    {"X-Content-Type-Options", "nosniff"},
};

static const char *header_of(const char *name, void *connection)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static void release_bytes(void *bytes)
{
    g_bytes_unref(bytes);
}

/* `name` and `value` are one more header, or NULL. */
static enum MHD_Result reply(const Exchange *exchange, unsigned code, const char *type,
                             GBytes *body, const char *name, const char *value)
{
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback_cls(
        g_bytes_get_size(body), (void *)g_bytes_get_data(body, NULL), release_bytes, body);
    if (!response)
        return MHD_NO;
    g_bytes_ref(body);
    MHD_add_response_header(response, "Content-Type", type);
    for (size_t i = 0; i < G_N_ELEMENTS(common_headers); i++)
        MHD_add_response_header(response, common_headers[i][0], common_headers[i][1]);
    if (name)
        MHD_add_response_header(response, name, value);
    enum MHD_Result result = MHD_queue_response(exchange->connection, code, response);
    MHD_destroy_response(response);
    return result;
}

static bool is_hook(const Route *route)
{
    return g_str_equal(route->path, "/hook");
}

static const char *methods_of(const Route *route)
{
    return is_hook(route) ? "POST" : "GET, HEAD";
}

static enum MHD_Result say(const Exchange *exchange, unsigned code, const char *line)
{
    g_autoptr(GBytes) body = g_string_free_to_bytes(g_string_append_c(g_string_new(line), '\n'));
    return code == MHD_HTTP_METHOD_NOT_ALLOWED
               ? reply(exchange, code, PLAIN_TEXT, body, "Allow", methods_of(exchange->route))
               : reply(exchange, code, PLAIN_TEXT, body, NULL, NULL);
}

static enum MHD_Result answer_content(const Exchange *exchange)
{
    const Route *route = exchange->route;
    g_autoptr(GBytes) body = g_bytes_new_static(route->content, strlen(route->content));
    return reply(exchange, MHD_HTTP_OK, route->type, body, NULL, NULL);
}

static enum MHD_Result reply_with_age(const Exchange *exchange, unsigned code, GBytes *body,
                                      int64_t read_at)
{
    g_autofree char *age =
        g_strdup_printf("%" PRId64, (g_get_monotonic_time() - read_at) / G_TIME_SPAN_SECOND);
    return reply(exchange, code, exchange->route->type, body, "Age", age);
}

static enum MHD_Result answer_status(const Exchange *exchange)
{
    g_auto(CachedStatus) status = status_cache_get(exchange->site->cache);
    return reply_with_age(exchange, status.failed ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK,
                          status.json, status.read_at);
}

/* A failed read is a metric too. */
static enum MHD_Result answer_metrics(const Exchange *exchange)
{
    g_auto(CachedStatus) status = status_cache_get(exchange->site->cache);
    return reply_with_age(exchange, MHD_HTTP_OK, status.metrics, status.read_at);
}

/* Only what is verified counts for the rate limit, so a stranger cannot use it up. */
static enum MHD_Result answer_hook(const Exchange *exchange)
{
    Hook *hook = exchange->site->hook;
    if (!hook_verify(hook, exchange->hmac, header_of, exchange->connection))
        return say(exchange, MHD_HTTP_FORBIDDEN, "the signature or token is wrong");
    hook_fire(hook);
    return say(exchange, MHD_HTTP_ACCEPTED, "accepted");
}

#define PAGE_FILE(path, type, content) {path, answer_content, type, content},

/* clang-format off */
static const Route routes[] = {
    {"/status.json", answer_status, "application/json"},
    {"/metrics", answer_metrics, "text/plain; version=0.0.4; charset=utf-8"},
    {"/healthz", answer_content, PLAIN_TEXT, "ok\n"},
    {"/hook", answer_hook},
    PAGE_FILES
};
/* clang-format on */

static const Route *find_route(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++)
        if (g_str_equal(routes[i].path, path))
            return &routes[i];
    return NULL;
}

static size_t body_limit(const Route *route)
{
    return is_hook(route) ? HOOK_BODY_LIMIT : 0;
}

/* Refuses at once what the headers rule out. The body is then not read. */
static enum MHD_Result begin(Exchange *exchange, const char *method)
{
    const Site *site = exchange->site;
    const Route *route = exchange->route;
    struct MHD_Connection *connection = exchange->connection;
    if (!host_is_allowed(header_of("Host", connection), site->host_names))
        return say(exchange, MHD_HTTP_FORBIDDEN,
                   "berth does not answer to this host name; see --allow-host");
    if (!route)
        return say(exchange, MHD_HTTP_NOT_FOUND, "there is no such page");
    if (is_hook(route) && !site->hook)
        return say(exchange, MHD_HTTP_NOT_FOUND, "only a sync that was given a secret has a hook");
    if (!g_strv_contains(is_hook(route) ? WORDS("POST") : WORDS("GET", "HEAD"), method))
        return say(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "this path does not take that method");
    if (g_ascii_strtoull(header_of("Content-Length", connection) ?: "", NULL, 10) >
        body_limit(route))
        return say(exchange, MHD_HTTP_CONTENT_TOO_LARGE, "the body is too large");
    if (is_hook(route) && !hook_has_proof(header_of, connection))
        return say(exchange, MHD_HTTP_FORBIDDEN, "the request has no signature or token");
    exchange->hmac = is_hook(route) ? hook_new_hmac(site->hook) : NULL;
    return MHD_YES;
}

enum MHD_Result route_request(void *site, struct MHD_Connection *connection, const char *path,
                              const char *method, G_GNUC_UNUSED const char *version,
                              const char *body, size_t *size, void **state)
{
    Exchange *exchange = *state;
    if (!exchange) {
        *state = exchange = g_new(Exchange, 1);
        *exchange = (Exchange){site, connection, find_route(path)};
        return begin(exchange, method);
    }
    if (!*size)
        return exchange->route->answer(exchange);

    /* A body in chunks has no length to refuse it by, and no answer can interrupt it. */
    exchange->size += *size;
    if (exchange->size > body_limit(exchange->route))
        return MHD_NO;
    g_hmac_update(exchange->hmac, (const guchar *)body, (gssize)*size);
    *size = 0;
    return MHD_YES;
}

void route_end_request(G_GNUC_UNUSED void *data, G_GNUC_UNUSED struct MHD_Connection *connection,
                       void **state, G_GNUC_UNUSED enum MHD_RequestTerminationCode cause)
{
    g_autofree Exchange *exchange = g_steal_pointer(state);
    if (exchange && exchange->hmac)
        g_hmac_unref(exchange->hmac);
}
