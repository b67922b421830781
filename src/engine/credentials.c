#include "engine/credentials.h"

#include "base/process.h"
#include "base/units.h"
#include "spec/image.h"

#define HUB_SERVER "https://index.docker.io/v1/"

/* Long enough to unlock a keychain by hand. */
#define HELPER_TIMEOUT MINUTE

/* The keys of `auths` may be bare hosts or URLs, and Docker Hub has three names. */
char *credentials_registry(const char *key)
{
    const char *scheme = strstr(key, "://");
    key = scheme ? scheme + strlen("://") : key;
    g_autofree char *host = g_strndup(key, strcspn(key, "/"));
    bool on_hub = g_str_equal(host, "index.docker.io") || g_str_equal(host, "registry-1.docker.io");
    return g_strdup(on_hub ? DOCKER_HUB : host);
}

static const char *server_of(const char *registry)
{
    return g_str_equal(registry, DOCKER_HUB) ? HUB_SERVER : registry;
}

static const json_t *find_entry(const json_t *table, const char *registry)
{
    const json_t *found = json_object_get(table, registry);
    JSON_EACH_MEMBER (key, entry, table) {
        g_autofree char *named = credentials_registry(key);
        if (json_is_blank(found) && g_str_equal(named, registry))
            found = entry;
    }
    return found;
}

static json_t *from_file(const json_t *config, const char *registry)
{
    const json_t *entry = find_entry(json_at(config, "auths"), registry);
    json_t *credentials = json_object();
    static const char *const copied[] = {"username", "password", "identitytoken", "registrytoken"};
    for (size_t i = 0; i < G_N_ELEMENTS(copied); i++)
        if (*json_text(entry, copied[i]))
            json_object_set(credentials, copied[i], json_at(entry, copied[i]));

    gsize size = 0;
    g_autofree char *pair = (char *)g_base64_decode(json_text(entry, "auth"), &size);
    const char *colon = size ? memchr(pair, ':', size) : NULL;
    if (colon) {
        size_t length = (size_t)(colon - pair);
        json_put(credentials, "username", json_stringn(pair, length));
        json_put(credentials, "password", json_stringn(colon + 1, size - length - 1));
    }
    return credentials;
}

static json_t *from_helper(const char *helper, const char *server, GError **error)
{
    g_autofree char *program = g_strconcat("docker-credential-", helper, NULL);
    const char *const argv[] = {program, "get", NULL};
    g_auto(Outcome) outcome = {0};
    if (!process_run(&(Command){argv, server, HELPER_TIMEOUT}, &outcome, error))
        return NULL;
    if (!outcome.succeeded && strstr(outcome.out->str, "credentials not found"))
        return json_object();

    /* What a helper prints may be a password, so none of it is repeated. */
    json_auto_t *answer = outcome.succeeded ? json_loads(outcome.out->str, 0, NULL) : NULL;
    if (!json_is_object(answer)) {
        fail(error, ERROR_REFUSED, "%s gave no credentials; to see why, run: echo %s | %s get",
             program, server, program);
        return NULL;
    }
    if (!*json_text(answer, "Secret"))
        return json_object();
    if (json_text_is(answer, "Username", "<token>"))
        return json_pack("{ss}", "identitytoken", json_text(answer, "Secret"));
    return json_pack("{ssss}", "username", json_text(answer, "Username"), "password",
                     json_text(answer, "Secret"));
}

json_t *credentials_look_up(const DockerSettings *settings, const char *registry, GError **error)
{
    json_auto_t *in_environment =
        json_loads(docker_settings_getenv(settings, "DOCKER_AUTH_CONFIG") ?: "{}", 0, NULL);
    if (find_entry(json_at(in_environment, "auths"), registry))
        return from_file(in_environment, registry);

    const json_t *helper = find_entry(json_at(settings->config, "credHelpers"), registry)
                               ?: json_at(settings->config, "credsStore");
    return *json_text(helper, "") ? from_helper(json_text(helper, ""), server_of(registry), error)
                                  : from_file(settings->config, registry);
}

char *credentials_encode(const json_t *credentials, const char *registry)
{
    if (json_is_blank(credentials))
        return NULL;
    json_auto_t *addressed = json_deep_copy(credentials);
    json_put(addressed, "serveraddress", json_string(server_of(registry)));
    g_autofree char *text = json_format(addressed, JSON_COMPACT);
    char *auth = g_base64_encode((const guchar *)text, strlen(text));
    return g_strdelimit(g_strdelimit(auth, "+", '-'), "/", '_');
}

bool credentials_find(const DockerSettings *settings, const char *registry, char **auth,
                      GError **error)
{
    json_auto_t *credentials = credentials_look_up(settings, registry, error);
    if (credentials)
        *auth = credentials_encode(credentials, registry);
    return credentials != NULL;
}
