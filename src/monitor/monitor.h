/*
 * The listener of `sync` and `status`: a page that only reads, the status as JSON and as metrics,
 * a liveness check, and a hook. It has no TLS and no users; those are a proxy's job.
 */
#pragma once

#include "base/error.h"
#include "base/json.h"

typedef struct Monitor Monitor;

typedef struct {
    const char *address;        /* "PORT" or ":PORT" for loopback, or "HOST:PORT" */
    char *const *allowed_hosts; /* names for the Host header, besides localhost; may be NULL */

    /*
     * A new status, as swarm_status() gives it; or {"format", "healthy": false, "error"}, which
     * may have "syncs" too. It may block. One thread calls it, only when a client asks, and at
     * most once in two seconds.
     */
    json_t *(*read_status)(void *data);

    const char *hook_secret;     /* NULL: there is no hook */
    void (*on_hook)(void *data); /* returns at once; another thread calls it */
    void *data;
} MonitorOptions;

/* Serves from threads of its own. It copies the texts of `options`. */
Monitor *monitor_start(const MonitorOptions *options, GError **error);

/* "http://127.0.0.1:8080/", with the real port if 0 was asked for. */
const char *monitor_url(const Monitor *monitor);

/* Waits for a call of read_status that is under way, so cancel that first. Takes NULL. */
void monitor_stop(Monitor *monitor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Monitor, monitor_stop)
