/* The Docker client's own settings: its environment variables and its configuration directory. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* Files of logins in Podman's format: REGISTRY_AUTH_FILE, and the two that `podman login` has. */
typedef enum { AUTH_FILE_CHOSEN, AUTH_FILE_RUNTIME, AUTH_FILE_CONFIG, AUTH_FILES } AuthFile;

typedef struct {
    char **environment;
    char *directory;              /* DOCKER_CONFIG, or ~/.docker */
    json_t *config;               /* its config.json; empty if there is none */
    char *auth_files[AUTH_FILES]; /* paths, which need not exist; each may be NULL */
} DockerSettings;

DockerSettings *docker_settings_load(char *const *environment, GError **error);
void docker_settings_free(DockerSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DockerSettings, docker_settings_free)

/* NULL for a variable that is empty or not set. */
const char *docker_settings_getenv(const DockerSettings *settings, const char *name);

/* One of Docker's JSON files, which holds an object. No message quotes from it. */
json_t *docker_settings_read(const char *path, GError **error);
