/* The Docker client's settings, with the credentials from the provider block added. */
#include "provider/framework/provider.h"

#include "image/credentials.h"

/* credentials_find() looks here first. The variable is set only in the settings' own copy. */
#define CREDENTIALS "DOCKER_AUTH_CONFIG"

const char *value_or_variable(const json_t *values, const char *path,
                              const DockerSettings *settings, const char *variable)
{
    return json_text_or(values, path, docker_settings_getenv(settings, variable));
}

static json_t *load_config(const json_t *block, const DockerSettings *settings, GError **error)
{
    const char *content = json_text(block, "config_file_content");
    const char *path = json_text(block, "config_file");
    if (*content) {
        json_t *config = json_loads(content, 0, NULL);
        if (!config)
            fail(error, ERROR_INVALID, "config_file_content is not JSON");
        return config;
    }
    if (!*path)
        return json_incref(settings->config);
    const char *home = docker_settings_getenv(settings, "HOME") ?: g_get_home_dir();
    g_autofree char *expanded =
        g_str_has_prefix(path, "~/") ? g_build_filename(home, path + 1, NULL) : g_strdup(path);
    return docker_settings_read(expanded, error);
}

/* An entry for the "auths" of a config.json. */
static json_t *credentials_of(const json_t *block, const char *registry,
                              const DockerSettings *settings, GError **error)
{
    const char *user = value_or_variable(block, "username", settings, "DOCKER_REGISTRY_USER");
    const char *password = value_or_variable(block, "password", settings, "DOCKER_REGISTRY_PASS");
    if (json_flag(block, "auth_disabled"))
        return json_object();
    if (user)
        return json_pack("{ssss*}", "username", user, "password", password);

    json_auto_t *config = load_config(block, settings, error);
    const DockerSettings other = {settings->environment, settings->directory, config};
    return config ? credentials_look_up(&other, registry, error) : NULL;
}

static bool add_credentials(Provider *provider, DockerSettings *settings, GError **error)
{
    json_auto_t *config = json_loads(docker_settings_getenv(settings, CREDENTIALS) ?: "", 0, NULL);
    json_auto_t *auths = json_copy(json_at(config, "auths")) ?: json_object();
    JSON_EACH (block, json_at(provider->config, "registry_auth")) {
        g_autofree char *registry = credentials_registry(json_text(block, "address"));
        if (json_object_set_new(auths, registry,
                                credentials_of(block, registry, settings, error))) {
            g_prefix_error(error, "the registry_auth for %s is of no use; ", registry);
            return false;
        }
        json_object_set(provider->registries, registry, json_true());
    }
    json_auto_t *merged = json_pack("{sO}", "auths", auths);
    g_autofree char *text = json_format(merged, JSON_COMPACT);
    settings->environment = g_environ_setenv(settings->environment, CREDENTIALS, text, TRUE);
    return true;
}

const DockerSettings *call_settings(Call *call, GError **error)
{
    Provider *provider = call->provider;
    HOLD(&provider->lock);
    if (provider->settings)
        return provider->settings;
    if (!call_is_configured(call)) {
        fail(error, ERROR_UNREACHABLE,
             "the provider block has values that are not known until apply; make this depend on "
             "where they come from, with depends_on");
        return NULL;
    }
    g_autoptr(DockerSettings) settings = docker_settings_load(provider->environment, error);
    if (!settings || !add_credentials(provider, settings, error))
        return NULL;
    /* A state belongs to one engine, so "docker context use" must not change the engine. */
    json_put(settings->config, "currentContext", NULL);
    return provider->settings = g_steal_pointer(&settings);
}

bool call_declares_registry(Call *call, const char *registry)
{
    return call_settings(call, NULL) && json_object_get(call->provider->registries, registry);
}
