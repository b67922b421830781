/*
 * A swarm of one machine: manager/ behind the Engine API, with a database and real containers.
 *
 *   listener ── api ── state ── agent ── a worker for each task ── the runtime's container API
 *                        │        │
 *                    database  balancer
 *
 * All state belongs to one thread, which runs the event loop and never waits for another program.
 * What must wait is an errand, with a thread and a copy of what it needs. See docs/serve.md.
 */
#pragma once

#include "base/cancel.h"
#include "base/diagnostics.h"
#include "base/error.h"

typedef struct {
    const char *directory;
    const char *listen;   /* unix://PATH; NULL for a socket in the directory */
    const char *runtime;  /* unix://PATH; NULL starts a Podman */
    const Cancel *cancel; /* heeded until it is ready */

    void (*on_ready)(const char *address, void *data);
    void (*on_notice)(Severity severity, const char *message, void *data);
    void *data;
} ServeOptions;

/* Serves until SIGINT, SIGTERM or SIGHUP. It passes that on, and stops the containers. */
bool serve_run(const ServeOptions *options, GError **error);
