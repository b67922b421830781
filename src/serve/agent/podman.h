/* A Podman service as a child process, with its storage in the data directory. */
#pragma once

#include "serve/loop/loop.h"
#include "serve/store/data_dir.h"

typedef struct Podman Podman;

/* Returns once it answers. It is started again if it ends; its containers outlive it. */
Podman *podman_start(Loop *loop, const Folder *folder, const Cancel *cancel, GError **error);

/* Stops it. */
void podman_free(Podman *podman);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Podman, podman_free)

const char *podman_socket(const Podman *podman);
