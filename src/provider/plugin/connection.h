/*
 * The connection from Terraform or OpenTofu: a private unix socket, with mutual TLS.
 *
 * Each side trusts only the certificate that the other gave it at the start: the CLI's in an
 * environment variable, and ours in the handshake line.
 */
#pragma once

#include "base/cancel.h"
#include "base/error.h"

#include <stdint.h>

typedef struct PluginConnection PluginConnection;

/* Fails unless `environment` is one that a CLI gives to a plugin. */
PluginConnection *plugin_connection_listen(char *const *environment, GError **error);
void plugin_connection_free(PluginConnection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PluginConnection, plugin_connection_free)

/* The handshake line, which the CLI waits for on stdout. */
char *plugin_connection_handshake(const PluginConnection *connection);

/* Waits for the CLI. No other connection is taken afterwards. */
bool plugin_connection_accept(PluginConnection *connection, const Cancel *cancel, GError **error);

int plugin_connection_descriptor(const PluginConnection *connection);

/* These never wait, and return false once the connection has ended. Writing takes from `output`. */
bool plugin_connection_read(PluginConnection *connection, GByteArray *input);
bool plugin_connection_write(PluginConnection *connection, GByteArray *output);
