/* Extra headers for every request, from the user's Docker settings: a gateway's login, say. */
#pragma once

#include "image/docker_settings.h"

/* "Name: value" for DOCKER_CUSTOM_HEADERS, or else for HttpHeaders. No message quotes a value. */
char **headers_from_settings(const DockerSettings *settings, GError **error);
