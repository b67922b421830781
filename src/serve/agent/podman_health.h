/*
 * The health checks of containers that are not tasks, such as those of "docker compose up".
 *
 * Podman leaves their timing to systemd, which may be absent and does not know of this storage. So
 * a background job for each container asks Podman to run the check. Podman keeps the results.
 */
#pragma once

#include "serve/agent/runtime.h"
#include "serve/loop/loop.h"

/* For a container that has started. The job ends when it stops, or at once if it has no check. */
void podman_health_watch(Loop *loop, const Runtime *runtime, const char *container_id);

/* The same for all that are running, as they may be after a crash. */
void podman_health_watch_all(Loop *loop, const Runtime *runtime);
