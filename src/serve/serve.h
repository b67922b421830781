/*
 * A swarm of one machine: swarm/manager/ behind the Engine API, with a database and real
 * containers.
 *
 *   gateway ── api ── state ── agent ── a worker for each task ── the runtime's container API
 *      │                │        │                                          │
 *      │            database  balancer                                      │
 *      └──────────────── containers, images, volumes and builds ────────────┘
 *
 * All state belongs to one thread, which runs the event loop and never waits for another program.
 * Work that blocks is a background job, with its own thread and a copy of its input. Each client's
 * connection is one.
 *
 * The subfolders use each other in one direction: gateway, api, agent, then events, http, ingress
 * and store, and last loop.
 * See docs/serve.md.
 */
#pragma once

#include "base/cancel.h"
#include "base/diagnostics.h"
#include "base/error.h"

typedef struct {
    const char *directory;
    const char *listen;   /* unix://PATH; NULL for a socket in the directory */
    const char *runtime;  /* unix://PATH; NULL starts a Podman */
    const Cancel *cancel; /* checked until the server is ready */

    void (*on_ready)(const char *address, void *data);
    void (*on_notice)(Severity severity, const char *message, void *data);
    void *data;
} ServeOptions;

/* Serves until SIGINT, SIGTERM or SIGHUP. Then raises it again, and stops the containers. */
bool serve_run(const ServeOptions *options, GError **error);
