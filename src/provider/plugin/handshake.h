/*
 * The connection from Terraform or OpenTofu: a private unix socket, under mutual TLS.
 *
 * Each side trusts only the certificate that the other showed it at the start: the CLI's in an
 * environment variable, and ours in the greeting.
 */
#pragma once

#include "base/cancel.h"
#include "base/error.h"

#include <stdint.h>

typedef struct Channel Channel;

/* Fails unless `environment` is one that a CLI gives to a plugin. */
Channel *channel_listen(char *const *environment, GError **error);
void channel_free(Channel *channel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Channel, channel_free)

/* The line that the CLI waits for on stdout. */
char *channel_greeting(const Channel *channel);

/* Waits for the CLI. No other connection is taken afterwards. */
bool channel_accept(Channel *channel, const Cancel *cancel, GError **error);

int channel_descriptor(const Channel *channel);

/* These never wait, and return false once the connection has ended. Writing takes from `output`. */
bool channel_read(Channel *channel, GByteArray *input);
bool channel_write(Channel *channel, GByteArray *output);
