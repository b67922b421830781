#include "registry/session.h"

#include "base/bytes.h"
#include "http/client.h"

#define HUB_REGISTRY "registry-1.docker.io"
#define ACCEPT                                                                                     \
    "Accept: application/vnd.oci.image.index.v1+json, "                                            \
    "application/vnd.oci.image.manifest.v1+json, "                                                 \
    "application/vnd.docker.distribution.manifest.list.v2+json, "                                  \
    "application/vnd.docker.distribution.manifest.v2+json, */*"

enum { MOST_REDIRECTS = 5 };

typedef struct {
    GError *error;
    long status;
    GBytes *body;
    char *challenge, *location;
} Answer;

static void answer_clear(Answer *answer)
{
    g_clear_error(&answer->error);
    g_bytes_unref(answer->body);
    g_free(answer->challenge);
    g_free(answer->location);
    *answer = (Answer){0};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Answer, answer_clear)

void session_clear(Session *session)
{
    g_free(session->authorization);
}

static void on_reply(const HttpReply *reply, void *answer)
{
    *(Answer *)answer = (Answer){reply->error ? g_error_copy(reply->error) : NULL, reply->status,
                                 g_bytes_new(reply->body->str, reply->body->len),
                                 g_strdup(g_hash_table_lookup(reply->headers, "www-authenticate")),
                                 g_strdup(g_hash_table_lookup(reply->headers, "location"))};
}

static const char *host_of(const Session *session)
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
static bool may_visit(const Session *session, const char *url)
{
    return g_str_has_prefix(url, "https://") ||
           (session->access->insecure && g_str_has_prefix(url, "http://"));
}

static char *find_certificate(const Session *session, const char *origin, const char *name)
{
    const char *directory = session->access->certificates, *host = strstr(origin, "://") + 3;
    g_autofree char *path = directory ? g_build_filename(directory, host, name, NULL) : NULL;
    return path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&path) : NULL;
}

/* A GET, or with a `form` a POST. */
static Answer exchange(const Session *session, const char *url, const char *authorization,
                       const char *form)
{
    Answer answer = {0};
    if (!may_visit(session, url)) {
        fail(&answer.error, ERROR_REFUSED, "it points to an address that is not HTTPS");
        return answer;
    }
    g_auto(HttpTarget) target = {g_strndup(url, origin_length(url))};
    target.ca_file = find_certificate(session, target.url, "ca.crt");
    target.cert_file = find_certificate(session, target.url, "client.cert");
    target.key_file = find_certificate(session, target.url, "client.key");
    target.skip_verify = session->access->insecure;
    HttpClient *client =
        http_client_new(&target, session->access->timeout, session->access->cancel, &answer.error);
    if (client) {
        const char *const headers[] = {ACCEPT, authorization, NULL};
        http_send(client,
                  &(HttpRequest){form ? "POST" : NULL, url + strlen(target.url), form, headers},
                  on_reply, &answer);
        http_run(client);
    }
    http_client_free(client);
    return answer;
}

static json_t *parse_bytes(GBytes *bytes)
{
    gsize size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    return json_loadb(text, size, 0, NULL);
}

static json_t *credentials_of(const Session *session)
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

/* The value of `name` in a challenge such as: Bearer realm="https://...",service="..." */
static char *challenge_value(const char *challenge, const char *name)
{
    g_autofree char *pattern = g_strconcat("[ ,]", name, "=(?|\"([^\"]*)\"|([^ ,]*))", NULL);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, challenge, 0, &match) ? g_match_info_fetch(match, 1) : g_strdup("");
}

static void add_parameter(GString *query, const char *name, const char *value)
{
    g_string_append_printf(query, "%s%s=", query->len ? "&" : "", name);
    g_string_append_uri_escaped(query, value, NULL, FALSE);
}

static Answer ask_token(const Session *session, const char *challenge, const json_t *credentials)
{
    g_autofree char *realm = challenge_value(challenge, "realm");
    g_autofree char *service = challenge_value(challenge, "service");
    g_autofree char *scope = challenge_value(challenge, "scope");
    g_autofree char *usual = g_strconcat("repository:", session->image->path, ":pull", NULL);
    g_autoptr(GString) query = g_string_new(NULL);
    if (*service)
        add_parameter(query, "service", service);
    add_parameter(query, "scope", *scope ? scope : usual);
    if (json_at(credentials, "identitytoken")) {
        add_parameter(query, "grant_type", "refresh_token");
        add_parameter(query, "client_id", "berth");
        add_parameter(query, "refresh_token", json_text(credentials, "identitytoken"));
        return exchange(session, realm, NULL, query->str);
    }
    g_autofree char *url = g_strconcat(realm, strchr(realm, '?') ? "&" : "?", query->str, NULL);
    g_autofree char *basic = basic_header(credentials);
    return exchange(session, url, basic, NULL);
}

/* Nothing of a reply's body is repeated, as it may echo credentials. */
static bool check_answer(const Session *session, const Answer *answer, const char *who,
                         GError **error)
{
    if (answer->error)
        return fail(error, (ErrorCode)answer->error->code, "cannot reach %s: %s", who,
                    answer->error->message);
    if (answer->status == 401 || answer->status == 403)
        return fail(error, ERROR_REFUSED, "%s %s; run: docker login %s", who,
                    session->access->auth ? "refuses your credentials" : "needs credentials",
                    session->image->registry);
    if (answer->status == 429)
        return fail(error, ERROR_REFUSED, "%s limits your requests; wait, or log in", who);
    if (answer->status == 404)
        return fail(error, ERROR_NOT_FOUND, "%s does not have it (HTTP status 404)", who);
    return answer->status == 200 ||
           fail(error, ERROR_NONSENSE, "%s answers with HTTP status %ld", who, answer->status);
}

static bool log_in(Session *session, const char *challenge, GError **error)
{
    json_auto_t *credentials = credentials_of(session);
    if (g_ascii_strncasecmp(challenge, "Bearer ", strlen("Bearer ")) != 0) {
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
           fail(error, ERROR_NONSENSE, "the registry's token service gives no token");
}

/* Blobs are often served from elsewhere, and that host neither gets credentials nor may ask. */
static Answer follow(const Session *session, const char *path)
{
    g_autofree char *home = g_strconcat(session->scheme, "://", host_of(session), "/", NULL);
    g_autofree char *url = g_strconcat(home, path, NULL);
    for (int redirects = 0;; redirects++) {
        bool at_home = g_str_has_prefix(url, home);
        Answer answer = exchange(session, url, at_home ? session->authorization : NULL, NULL);
        if (!at_home)
            g_clear_pointer(&answer.challenge, g_free);
        char *next = answer.status / 100 == 3 && answer.location && redirects < MOST_REDIRECTS
                         ? g_uri_resolve_relative(url, answer.location, G_URI_FLAGS_ENCODED, NULL)
                         : NULL;
        if (!next)
            return answer;
        answer_clear(&answer);
        g_free(url);
        url = next;
    }
}

GBytes *session_get(Session *session, const char *collection, const char *name, GError **error)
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
    if (answer.status == 401 && answer.challenge && !session->authorization) {
        if (!log_in(session, answer.challenge, error))
            return NULL;
        answer_clear(&answer);
        answer = follow(session, path);
    }
    return check_answer(session, &answer, "the registry", error) ? g_bytes_ref(answer.body) : NULL;
}
