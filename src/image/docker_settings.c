#include "image/docker_settings.h"

#include "base/file.h"

#include <unistd.h>

json_t *docker_settings_read(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = file_read(path, TEXT_FILE_LIMIT, error);
    if (!bytes)
        return NULL;
    g_autoptr(Diagnostics) ignored = diagnostics_new();
    g_autofree char *text = file_decode_text(bytes, path, ignored);
    if (text && !text[strspn(text, " \t\n")])
        return json_object();

    json_error_t fault = {.line = 1, .column = 1};
    json_auto_t *value = text ? json_loads(text, 0, &fault) : NULL;
    if (json_is_object(value))
        return json_incref(value);
    fail(error, ERROR_INVALID, "%s:%d:%d: this is not a JSON object; repair or remove the file",
         path, MAX(fault.line, 1), MAX(fault.column, 1));
    return NULL;
}

static void name_auth_files(DockerSettings *settings, const char *home)
{
    const char *runtime = docker_settings_getenv(settings, "XDG_RUNTIME_DIR");
    const char *config = docker_settings_getenv(settings, "XDG_CONFIG_HOME");
    char **files = settings->auth_files;
    files[AUTH_FILE_CHOSEN] = g_strdup(docker_settings_getenv(settings, "REGISTRY_AUTH_FILE"));
    files[AUTH_FILE_RUNTIME] = runtime ? g_build_filename(runtime, "containers", "auth.json", NULL)
                                       : g_strdup_printf("/run/containers/%u/auth.json", getuid());
    files[AUTH_FILE_CONFIG] =
        g_build_filename(config ?: home, config ? "" : ".config", "containers", "auth.json", NULL);
}

DockerSettings *docker_settings_load(char *const *environment, GError **error)
{
    g_autoptr(DockerSettings) settings = g_new0(DockerSettings, 1);
    settings->environment = g_strdupv((char **)environment) ?: g_new0(char *, 1);
    const char *chosen = docker_settings_getenv(settings, "DOCKER_CONFIG");
    const char *home = docker_settings_getenv(settings, "HOME") ?: g_get_home_dir();
    settings->directory = chosen ? g_strdup(chosen) : g_build_filename(home, ".docker", NULL);
    name_auth_files(settings, home);

    g_autofree char *path = g_build_filename(settings->directory, "config.json", NULL);
    settings->config =
        g_file_test(path, G_FILE_TEST_EXISTS) ? docker_settings_read(path, error) : json_object();
    return settings->config ? g_steal_pointer(&settings) : NULL;
}

void docker_settings_free(DockerSettings *settings)
{
    if (!settings)
        return;
    g_strfreev(settings->environment);
    g_free(settings->directory);
    json_decref(settings->config);
    for (AuthFile file = 0; file < AUTH_FILES; file++)
        g_free(settings->auth_files[file]);
    g_free(settings);
}

const char *docker_settings_getenv(const DockerSettings *settings, const char *name)
{
    const char *value = g_environ_getenv(settings->environment, name);
    return value && *value ? value : NULL;
}
