/* The headers that the user has Docker's client add to every request, as for a gateway's login. */
#pragma once

#include "image/docker_settings.h"

/* "Name: value" for DOCKER_CUSTOM_HEADERS, or else for HttpHeaders. No message quotes a value. */
char **headers_from_settings(const DockerSettings *settings, GError **error);
