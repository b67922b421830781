/* What a revision changed, from its record alone, with values masked as its plan masked them. */
#pragma once

#include "swarm/plan/history/history.h"
#include "swarm/plan/plan.h"

/* It has no notes and no counts of tasks. `reveal` is as for plan_report(). NULL if damaged. */
Report *revision_report(const History *history, Revision *revision, bool reveal);

/* By service, each image that the revision brought: one that differs from what it found. */
json_t *revision_images(const History *history, Revision *revision);

/*
 * For a new record, since only the files tell what is confidential. By the name of each changed
 * object and by difference_key(), the values that the plan masks: true if it masks the entry too.
 */
json_t *plan_masked_keys(const Plan *plan);
