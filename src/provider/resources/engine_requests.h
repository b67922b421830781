/* Requests to the provider's engine for objects that may be missing, or still in use. */
#pragma once

#include "docker/errors.h"
#include "provider/framework/resource.h"

/* JSON's null if the engine says that there is no such thing, and NULL on any other failure. */
json_t *call_find(Call *call, const char *path, GError **error);

/* Tries again, for `timeout`, while the refusal has one of `busy`. What is gone is no error. */
bool call_delete(Call *call, const char *path, EngineCause busy, int64_t timeout, GError **error);
