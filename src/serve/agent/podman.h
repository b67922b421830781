/* A Podman service as a child process, with its storage in the data directory. */
#pragma once

#include "serve/loop/loop.h"
#include "serve/store/data_dir.h"

typedef struct Podman Podman;

/* Returns once Podman listens. It is restarted if it exits; its containers keep running. */
Podman *podman_start(Loop *loop, const DataDir *data_dir, const Cancel *cancel, GError **error);

/* Stops the service and every container. After that, nothing uses the directory in memory. */
bool podman_shut_down(Podman *podman, GError **error);

/* Stops the service alone. */
void podman_free(Podman *podman);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Podman, podman_free)

const char *podman_socket(const Podman *podman);
