/* The last status, in the forms that are served. Any number of clients share one read. */
#pragma once

#include "monitor/monitor.h"

typedef struct StatusCache StatusCache;

typedef struct {
    GBytes *json, *metrics;
    bool failed;     /* it has an error in place of the stacks and nodes */
    int64_t read_at; /* by g_get_monotonic_time() */
} CachedStatus;

void cached_status_clear(CachedStatus *status);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CachedStatus, cached_status_clear)

StatusCache *status_cache_start(json_t *(*read_status)(void *data), void *data);

/* For any thread. If a read takes too long, it gives an older status, or else an error. */
CachedStatus status_cache_get(StatusCache *cache);

/* From then on, status_cache_get() does not wait. */
void status_cache_close(StatusCache *cache);

/* After status_cache_close(). Waits for a read that is under way. */
void status_cache_free(StatusCache *cache);
