/*
 * The progress of an update: its delays, the monitoring of new tasks, and its UpdateStatus.
 *
 * It is all read from the tasks that the update has made, so a manager that restarts loses nothing.
 */
#pragma once

#include "swarm/manager/task.h"

typedef struct {
    int64_t replaced;        /* slots that have their new task */
    int64_t delayed;         /* of those, the ones whose delay has yet to pass */
    int64_t next_delay_end;  /* when the first of these delays ends */
    int64_t monitored_until; /* the update cannot be complete before */
    int64_t failures;
    const Task *last_failed; /* the last to fail */
} UpdateProgress;

/* The UpdateConfig or the RollbackConfig, whichever applies now. May be NULL. */
const json_t *updater_policy(const json_t *service);

bool updater_in_progress(const json_t *service);
bool updater_is_paused(const json_t *service);

UpdateProgress updater_progress(const Manager *manager, const json_t *service);

/* Pauses or rolls back if too many tasks have failed, and returns whether it did. */
bool updater_handle_failures(Manager *manager, json_t *service, const UpdateProgress *progress,
                             int64_t outdated_slots);

void updater_start(Manager *manager, json_t *service);
void updater_complete(Manager *manager, json_t *service);

/* The tasks of an update that is over, or superseded, are no longer monitored. */
void updater_forget(Manager *manager, const json_t *service);
