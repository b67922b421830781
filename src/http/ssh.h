/*
 * A unix socket whose connections each become a command run over SSH.
 *
 * The user's own ssh does the work, with its configuration and host-key checks, and all commands
 * share one connection. libcurl cannot be handed a connected socket, hence the listener.
 */
#pragma once

#include "base/error.h"

typedef struct SshBridge SshBridge;

/* `url` is ssh://[USER@]HOST[:PORT][/SOCKET]. Connects on first use. */
SshBridge *ssh_bridge_new(const char *url, GError **error);
void ssh_bridge_free(SshBridge *bridge);

const char *ssh_bridge_socket(const SshBridge *bridge);

/* Call ssh_bridge_accept() whenever this descriptor is readable. */
int ssh_bridge_listener(const SshBridge *bridge);
void ssh_bridge_accept(SshBridge *bridge);

/* The last things that ssh, or the command, had to say. May be empty. */
char *ssh_bridge_complaint(const SshBridge *bridge);
