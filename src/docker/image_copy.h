/* Moving an image between engines with no registry. */
#pragma once

#include "docker/client.h"

/*
 * Streams an image from one engine to another, in constant memory, under the same name. No other
 * thread may use either engine meanwhile.
 */
bool engine_copy_image(Engine *from, Engine *to, const char *name, GError **error);
