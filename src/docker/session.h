/* A live connection to a process in a container: its input, its output and its exit status. */
#pragma once

#include "docker/client.h"
#include "docker/frames.h"

typedef struct Session Session;

typedef struct {
    unsigned rows, columns;
} WindowSize;

typedef struct {
    const json_t *command; /* an array of arguments */
    const char *user;      /* may be NULL */
    bool input;            /* it has a stdin */
    bool terminal;

    /* Of the terminal. Each may be empty. */
    WindowSize window;
    const char *term;
} ExecRequest;

/* Starts a command in a running container. The engine must outlive the session. */
Session *session_exec(Engine *engine, const char *container, const ExecRequest *request,
                      GError **error);

/* Joins the main process of a container that has a terminal, with what it has printed so far. */
Session *session_attach(Engine *engine, const char *container, GError **error);

void session_free(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)

typedef struct {
    int input; /* a descriptor, whose bytes go to the first session; or -1 */

    /* `index` is that of the session. False stops the relay. */
    bool (*on_output)(guint index, const FramePiece *piece, void *data);

    /* Asked after each signal, and several times a second. May be NULL. */
    WindowSize (*window)(void);

    const Cancel *cancel;
    void *data;
} Relay;

/* Moves bytes, in constant memory. True once all sessions have ended, false if it was stopped. */
bool sessions_relay(const GPtrArray *sessions, const Relay *relay);

/* After the end of an exec. Fails if the connection ended before all output had come. */
bool session_exit_status(Session *session, int *status, GError **error);
