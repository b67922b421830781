/*
 * Serves a provider to the CLI.
 *
 * One thread does the I/O, and each call runs on another. So a request to stop arrives even while
 * calls are waiting.
 */
#pragma once

#include "provider/framework/resource.h"
#include "provider/plugin/connection.h"

/* Returns when the CLI has asked for shutdown or disconnected, and every call has ended. */
bool server_run(PluginConnection *connection, const ProviderKind *kind, char *const *environment,
                Cancel *cancel, GError **error);
