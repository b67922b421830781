/*
 * Serving a provider to the CLI.
 *
 * One thread moves bytes, and each call runs on another. So a call may wait as long as it likes,
 * and a request to stop still gets through.
 */
#pragma once

#include "provider/framework/resource.h"
#include "provider/plugin/connection.h"

/* Returns when the CLI has said goodbye or is gone, and every call has ended. */
bool server_run(PluginConnection *connection, const ProviderKind *kind, char *const *environment,
                Cancel *cancel, GError **error);
