/* The calls of plugin protocol 6: from a request's bytes, through a Resource, to its reply's. */
#pragma once

#include "provider/provider.h"

/* `method` is gRPC's: "/tfplugin6.Provider/ReadResource". */
bool protocol_serves(const char *method);

/* NULL if the request is malformed. Any number of calls may run at once. */
GBytes *protocol_call(Provider *provider, const char *method, GBytes *request);
