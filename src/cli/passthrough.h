/*
 * Gives berth's own stdin, stdout, stderr and terminal to a command in a container.
 *
 * Unlike all else that berth prints, this output is not escaped: it may be a dump or a screen.
 */
#pragma once

#include "cli/verbs.h"
#include "docker/session.h"

/* As shells report an end by SIGINT, and by SIGPIPE. */
enum { STATUS_INTERRUPTED = 130, STATUS_CLOSED_PIPE = 141 };

/* The words after "--", as an array. Fails for one that the Engine API cannot carry. */
json_t *passthrough_command(const Invocation *invocation, GError **error);

/* Whether both stdin and stdout are a terminal. */
bool passthrough_has_terminal(void);
WindowSize passthrough_window(void);

/* Writes a piece where it belongs. Returns 0, or the errno of the failure. */
int passthrough_write(const FramePiece *piece);

/*
 * Until the session ends; with `terminal`, that is in raw mode meanwhile. Returns 0 then, or one of
 * the statuses above, or EXIT_FAILED with an error.
 */
int passthrough_relay(Session *session, bool terminal, const Cancel *cancel, GError **error);
