/*
 * The latest events of the runtime and of the swarm, in the Engine API's form. Any thread may use
 * it.
 *
 * Readers share one ring, so a reader that falls behind costs no memory: it loses its place.
 */
#pragma once

#include "base/json.h"

enum { EVENTS_KEPT = 1024 };

typedef struct EventLog EventLog;

EventLog *event_log_new(void);
void event_log_free(EventLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventLog, event_log_free)

void event_log_add(EventLog *log, const json_t *event);

/* Whether an event is still among those kept. */
bool event_log_has(EventLog *log, const json_t *event);

/*
 * An array of the events from `position` on, which it moves past them. It waits up to `timeout`
 * nanoseconds for the first. The position 0 is the oldest event that is kept; for any other, the
 * result is NULL if that event is gone.
 */
json_t *event_log_read(EventLog *log, uint64_t *position, int64_t timeout);
