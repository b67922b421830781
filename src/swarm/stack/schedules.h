/*
 * Running stored jobs on their schedules.
 *
 * A run is named after its minute, so of several callers only one can create it. The stack's owner
 * config then notes that minute, for when the run has been removed. All times are the engine's.
 */
#pragma once

#include "base/diagnostics.h"
#include "docker/client.h"
#include "swarm/spec/owner.h"

typedef struct {
    /*
     * One line for the log, such as "started the run shop_backup-202612310300". It is an error
     * only if something has failed. What cannot be done is told again by each call.
     */
    void (*did)(const char *stack, Severity severity, const char *message, void *data);
    void *data;
} ScheduleObserver;

/*
 * Starts the runs that are due in the stacks that `owner` has, closes those that have ended, stops
 * those past their time limit, and removes old ones. It goes by the cluster alone, keeps nothing
 * between calls, waits for no run, and sends no write if nothing is due.
 *
 * `logins` may be NULL, to send none. `wait` gets the nanoseconds until it should be called again.
 * Fails only if the engine cannot be read.
 */
bool schedules_tend(Engine *engine, const Owner *owner, const DockerSettings *logins,
                    const ScheduleObserver *observer, int64_t *wait, GError **error);
