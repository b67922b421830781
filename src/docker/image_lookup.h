/* Completing the facts about images, where the engine gave a digest but no platforms. */
#pragma once

#include "docker/client.h"
#include "swarm/spec/snapshot.h"

/*
 * From the cache, or else the registry. A failure is noted in the facts, as "PlatformsError".
 * `auths` has the user's credentials by scope, as credentials_find() gives them.
 */
void platforms_complete(Engine *engine, const DockerSettings *settings, const json_t *auths,
                        Snapshot *snapshot);
