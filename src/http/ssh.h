/*
 * A unix socket whose connections each become a command run over SSH.
 *
 * The user's own ssh does the work, with its configuration and host-key checks, and all commands
 * share one connection. libcurl cannot be handed a connected socket, hence the listener.
 */
#pragma once

#include "base/json.h"
#include "base/process.h"

typedef struct SshBridge SshBridge;

/* For one of many hosts, where nobody can answer prompts: an unknown host key is refused. */
typedef struct {
    const json_t *options; /* ssh_config's keywords and their values; may be NULL */
    const char *host_key;  /* "TYPE BASE64", the only one to accept; may be NULL */

    /* The user's arguments for ssh. If set, even to [], ssh's settings decide on host keys. */
    const json_t *arguments;
} SshOptions;

bool ssh_check_url(const char *url, GError **error);
bool ssh_check_option(const char *keyword, const char *value, GError **error);

/* `url` is ssh://[USER@]HOST[:PORT][/SOCKET]; `options` may be NULL. Connects on first use. */
SshBridge *ssh_bridge_new(const char *url, const SshOptions *options, GError **error);
void ssh_bridge_free(SshBridge *bridge);

const char *ssh_bridge_socket(const SshBridge *bridge);

/* Call ssh_bridge_accept() whenever this descriptor is readable. */
int ssh_bridge_listener(const SshBridge *bridge);
void ssh_bridge_accept(SshBridge *bridge);

/* The end of what ssh, or the command, wrote to stderr. May be empty. */
char *ssh_bridge_stderr(const SshBridge *bridge);

/* Runs a command on the host and returns its output. Its arguments stay text there too. */
char *ssh_bridge_run(const SshBridge *bridge, const Command *command, GError **error);
