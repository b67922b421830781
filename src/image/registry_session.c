#include "image/registry_session_internal.h"

#include "base/bytes.h"
#include "base/each.h"
#include "base/text.h"
#include "http/client.h"
#include "image/certificates_internal.h"
#include "image/challenge.h"

#define HUB_REGISTRY "registry-1.docker.io"
#define ACCEPT                                                                                     \
    "Accept: application/vnd.oci.image.index.v1+json, "                                            \
    "application/vnd.oci.image.manifest.v1+json, "                                                 \
    "application/vnd.docker.distribution.manifest.list.v2+json, "                                  \
    "application/vnd.docker.distribution.manifest.v2+json, */*"

enum { MAX_REDIRECTS = 5, MAX_LOGINS = 4 };

typedef struct {
    GError *error;
    long status;
    GBytes *body;
    char *challenge, *location, *proxy;
} Answer;

static void answer_clear(Answer *answer)
{
    g_clear_error(&answer->error);
    g_bytes_unref(answer->body);
    g_free(answer->challenge);
    g_free(answer->location);
    g_free(answer->proxy);
    *answer = (Answer){0};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Answer, answer_clear)

void registry_session_clear(RegistrySession *session)
{
    g_free(session->authorization);
}

static void on_reply(const HttpReply *reply, void *answer)
{
    *(Answer *)answer = (Answer){reply->error ? g_error_copy(reply->error) : NULL,
                                 reply->status,
                                 g_bytes_new(reply->body->str, reply->body->len),
                                 g_strdup(g_hash_table_lookup(reply->headers, "www-authenticate")),
                                 g_strdup(g_hash_table_lookup(reply->headers, "location")),
                                 g_strdup(reply->proxy)};
}

static const char *host_of(const RegistrySession *session)
{
    const char *registry = session->image->registry;
    return g_str_equal(registry, DOCKER_HUB) ? HUB_REGISTRY : registry;
}

/* The length of "SCHEME://HOST:PORT" in a URL of HTTP or HTTPS. */
static size_t origin_length(const char *url)
{
    const char *host = strstr(url, "://") + strlen("://");
    return (size_t)(host - url) + strcspn(host, "/?");
}

/* A secure registry may not send berth, or its credentials, to where there is no TLS. */
static bool may_visit(const RegistrySession *session, const char *url)
{
    return g_str_has_prefix(url, "https://") ||
           (session->access->insecure && g_str_has_prefix(url, "http://"));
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

static Answer send_once(const RegistrySession *session, const HttpTarget *target,
                        const HttpRequest *request)
{
    Answer answer = {0};
    HttpClient *client =
        http_client_new(target, session->access->timeout, session->access->cancel, &answer.error);
    if (client) {
        http_send(client, request, on_reply, &answer);
        http_run(client);
    }
    http_client_free(client);
    return answer;
}

/* A server refuses a client's certificate in the handshake, or, like nginx, after it. */
static bool may_want_other_certificate(const Answer *answer)
{
    return g_error_matches(answer->error, BERTH_ERROR, ERROR_UNREACHABLE) ||
           answer->status == 400 || answer->status == 403;
}

/* A GET, unless it is `like` another request. libcurl offers one certificate, so each is tried in
 * turn. */
static Answer exchange(const RegistrySession *session, const char *url, const char *authorization,
                       const HttpRequest *like)
{
    Answer answer = {0};
    if (!may_visit(session, url)) {
        fail(&answer.error, ERROR_REFUSED, "it points to an address that is not HTTPS");
        return answer;
    }
    g_autofree char *origin = g_strndup(url, origin_length(url));
    g_auto(Certificates) certificates = certificates_new();
    if (!find_certificates(session, origin, &certificates, &answer.error))
        return answer;

    HttpRequest request = like ? *like : (HttpRequest){0};
    const char *const headers[] = {request.headers ? *request.headers : ACCEPT, authorization,
                                   NULL};
    request.path = url + strlen(origin);
    request.headers = headers;
    for (guint i = 0;; i++) {
        const char *client = each_item(certificates.clients, i);
        g_autofree char *cert_file = client ? g_strconcat(client, ".cert", NULL) : NULL;
        g_autofree char *key_file = client ? g_strconcat(client, ".key", NULL) : NULL;
        const HttpTarget target = {
            origin, .cert_file = cert_file, .key_file = key_file,
            .skip_verify = session->access->insecure,
            .more_ca_text = certificates.authorities->len ? certificates.authorities->str : NULL};
        answer = send_once(session, &target, &request);
        if (i + 1 >= certificates.clients->len || !may_want_other_certificate(&answer))
            return answer;
        answer_clear(&answer);
    }
}

static json_t *parse_bytes(GBytes *bytes)
{
    gsize size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    return json_loadb(text, size, 0, NULL);
}

static json_t *credentials_of(const RegistrySession *session)
{
    g_autofree char *text = g_strdup(session->access->auth ?: "");
    g_autoptr(GBytes) bytes =
        bytes_from_base64(g_strdelimit(g_strdelimit(text, "-", '+'), "_", '/'));
    return parse_bytes(bytes);
}

static char *basic_header(const json_t *credentials)
{
    if (!json_at(credentials, "password"))
        return NULL;
    g_autofree char *pair = g_strconcat(json_text(credentials, "username"), ":",
                                        json_text(credentials, "password"), NULL);
    g_autofree char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));
    return g_strconcat("Authorization: Basic ", encoded, NULL);
}

/* NULL unless the token is one word, so that it cannot add a header of its own. */
static char *bearer_header(const char *token)
{
    for (const char *c = token; *c; c++)
        if (!g_ascii_isgraph(*c))
            return NULL;
    return *token ? g_strconcat("Authorization: Bearer ", token, NULL) : NULL;
}

static void add_parameter(GString *query, const char *name, const char *value)
{
    g_string_append_printf(query, "%s%s=", query->len ? "&" : "", name);
    g_string_append_uri_escaped(query, value, NULL, FALSE);
}

static Answer ask_token(const RegistrySession *session, const json_t *challenge,
                        const json_t *credentials)
{
    const char *realm = json_text(challenge, "parameters.realm");
    const char *service = json_text(challenge, "parameters.service");
    const char *scope = json_text(challenge, "parameters.scope");
    g_autofree char *usual = g_strconcat("repository:", session->image->path, ":pull", NULL);
    g_autoptr(GString) query = g_string_new(NULL);
    if (*service)
        add_parameter(query, "service", service);
    add_parameter(query, "scope", *scope ? scope : usual);
    if (json_at(credentials, "identitytoken")) {
        add_parameter(query, "grant_type", "refresh_token");
        add_parameter(query, "client_id", "berth");
        add_parameter(query, "refresh_token", json_text(credentials, "identitytoken"));
        return exchange(session, realm, NULL, &(HttpRequest){"POST", .body = query->str});
    }
    g_autofree char *url = g_strconcat(realm, strchr(realm, '?') ? "&" : "?", query->str, NULL);
    g_autofree char *basic = basic_header(credentials);
    return exchange(session, url, basic, NULL);
}

/* Nothing of a reply's body is repeated, as it may echo credentials. */
static bool check_answer(const RegistrySession *session, const Answer *answer, const char *who,
                         GError **error)
{
    if (answer->error)
        return fail(error, (ErrorCode)answer->error->code, "cannot reach %s: %s", who,
                    answer->error->message);
    g_autofree char *route =
        answer->proxy ? g_strdup_printf("%s, through %s,", who, answer->proxy) : NULL;
    who = route ?: who;
    if (answer->status == 401 || answer->status == 403)
        return fail(error, ERROR_REFUSED, "%s %s; run: docker login %s", who,
                    session->access->auth ? "refuses your credentials" : "needs credentials",
                    session->image->registry);
    if (answer->status == 429)
        return fail(error, ERROR_REFUSED, "%s limits your requests; wait, or log in", who);
    if (answer->status == 404)
        return fail(error, ERROR_NOT_FOUND, "%s does not have it (HTTP status 404)", who);
    return answer->status / 100 == 2 ||
           fail(error, ERROR_PROTOCOL, "%s answers with HTTP status %ld", who, answer->status);
}

static bool log_in(RegistrySession *session, const json_t *challenge, GError **error)
{
    json_auto_t *credentials = credentials_of(session);
    g_clear_pointer(&session->authorization, g_free);
    if (json_text_is(challenge, "scheme", "basic")) {
        session->authorization = basic_header(credentials);
        return true;
    }
    session->authorization = bearer_header(json_text(credentials, "registrytoken"));
    if (session->authorization)
        return true;

    g_auto(Answer) answer = ask_token(session, challenge, credentials);
    if (!check_answer(session, &answer, "the registry's token service", error))
        return false;
    json_auto_t *grant = parse_bytes(answer.body);
    session->authorization =
        bearer_header(json_text_or(grant, "token", json_text(grant, "access_token")));
    return session->authorization ||
           fail(error, ERROR_PROTOCOL, "the registry's token service gives no token");
}

/* Blobs are often served from elsewhere, and that host neither gets credentials nor may ask. */
static Answer follow(const RegistrySession *session, const char *path)
{
    g_autofree char *home = g_strconcat(session->scheme, "://", host_of(session), "/", NULL);
    g_autofree char *url = g_strconcat(g_str_has_prefix(path, "http") ? "" : home, path, NULL);
    for (int redirects = 0;; redirects++) {
        bool on_registry = g_str_has_prefix(url, home);
        Answer answer =
            exchange(session, url, on_registry ? session->authorization : NULL, session->request);
        if (!on_registry)
            g_clear_pointer(&answer.challenge, g_free);
        char *next = answer.status / 100 == 3 && answer.location && redirects < MAX_REDIRECTS
                         ? g_uri_resolve_relative(url, answer.location, G_URI_FLAGS_ENCODED, NULL)
                         : NULL;
        if (!next)
            return answer;
        answer_clear(&answer);
        g_free(url);
        url = next;
    }
}

/* Those that berth can answer. Tokens go first, as they may need no password. */
static json_t *usable_challenges(const char *headers)
{
    json_auto_t *all = challenges_parse(headers);
    json_t *usable = json_array();
    for (const char *const *scheme = WORDS("bearer", "basic"); *scheme; scheme++)
        JSON_EACH (challenge, all)
            if (json_text_is(challenge, "scheme", *scheme) && json_array_size(usable) < MAX_LOGINS)
                json_array_append(usable, challenge);
    return usable;
}

/* Tries each way to log in until `answer` is no longer a 401. Fails with the first fault. */
static bool answer_challenges(RegistrySession *session, const char *path, Answer *answer,
                              GError **error)
{
    json_auto_t *challenges = usable_challenges(answer->challenge);
    if (json_is_blank(challenges))
        return fail(error, ERROR_REFUSED, "the registry offers no login by token or by password");
    g_autoptr(GError) first = NULL;
    JSON_EACH (challenge, challenges) {
        if (!log_in(session, challenge, first ? NULL : &first) || !session->authorization)
            continue;
        answer_clear(answer);
        *answer = follow(session, path);
        if (answer->status != 401)
            return true;
    }
    return !first || fail(error, (ErrorCode)first->code, "%s", first->message);
}

GBytes *registry_session_get(RegistrySession *session, const char *collection, const char *name,
                             GError **error)
{
    g_autofree char *path = g_strjoin("/", "v2", session->image->path, collection, name, NULL);
    bool is_first = !session->scheme;
    session->scheme = session->scheme ?: "https";
    g_auto(Answer) answer = follow(session, path);
    if (is_first && answer.error && session->access->insecure) {
        answer_clear(&answer);
        session->scheme = "http";
        answer = follow(session, path);
    }
    if (answer.status == 401 && answer.challenge && !session->authorization &&
        !answer_challenges(session, path, &answer, error))
        return NULL;
    return check_answer(session, &answer, "the registry", error) ? g_bytes_ref(answer.body) : NULL;
}

long registry_session_send(RegistrySession *session, const HttpRequest *request, char **location,
                           GError **error)
{
    const char *path = request->path + (*request->path == '/');
    session->request = request;
    g_auto(Answer) answer = follow(session, path);
    /* A token for reading does not do for writing. */
    bool logged_in = answer.status != 401 || !answer.challenge ||
                     answer_challenges(session, path, &answer, error);
    session->request = NULL;
    if (!logged_in || !check_answer(session, &answer, "the registry", error))
        return 0;
    if (location)
        *location = g_steal_pointer(&answer.location);
    return answer.status;
}
