/* Joining images of one platform each into one image in a registry. */
#pragma once

#include "docker/client.h"

/*
 * Writes an index under each of `names`, in order. `parts` has, by platform, the reference of an
 * image of one platform; all are in one repository, and a name in another gets a copy. It checks
 * that each part is for the platform that it is listed under. The same parts give the same digest.
 * The manager only says which registries are insecure.
 */
bool registry_publish_index(Engine *manager, const DockerSettings *settings, const json_t *parts,
                            const json_t *names, GError **error);
