/* The calls of plugin protocol 6: decodes a request, calls the Resource, encodes the reply. */
#pragma once

#include "provider/framework/provider.h"

/* `path` is gRPC's: "/tfplugin6.Provider/ReadResource". */
bool protocol_serves(const char *path);

/* NULL if the request is malformed. Any number of calls may run at once. */
GBytes *protocol_call(Provider *provider, const char *path, GBytes *bytes);
