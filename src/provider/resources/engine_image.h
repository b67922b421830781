/* An image that the provider's engine holds, in its classic store or in containerd's. */
#pragma once

#include "provider/framework/resource.h"

/* The engine's account of the image that the state names, as call_find() gives it. */
json_t *engine_image_inspect(Call *call, GError **error);

/* "linux/arm64", from that account: the platform that the engine would run. May be NULL. */
char *engine_image_platform(const json_t *image);

/* Whether the engine, or the registry, has that image for a platform. */
bool engine_image_has_platform(const json_t *image, const char *platform);
bool engine_image_is_published_for(Call *call, const json_t *image, const char *platform);

/*
 * The containerd store lists a digest for each name of an image, even if it was built on the spot.
 * This leaves those that a registry has, as the classic store does. True if it removed any.
 */
bool engine_image_drop_unpublished_digests(Call *call, json_t *image);

/* Whether the registry has the name that is in the state. */
bool engine_image_is_published(Call *call);

/* Sets the state's "repo_digest" and "platforms" from that account. */
void engine_image_set_state(Call *call, const json_t *image);
