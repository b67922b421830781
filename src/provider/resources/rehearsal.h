/*
 * Rehearses the write of one network or service, with swarm/plan/.
 *
 * A Terraform plan sees one resource at a time, and cannot know what else the run will change. So
 * only what every cluster would refuse is an error then. What depends on the cluster is a warning,
 * and is checked again, as an error, just before the write.
 */
#pragma once

#include "provider/framework/resource.h"
#include "swarm/plan/plan.h"

typedef struct {
    const json_t *wanted; /* the spec from the call's state; problems point into it */
    const json_t *live;   /* NULL for a creation */
    const json_t *spec;   /* what is to be written */
    bool force;           /* tasks that no node can take are only a warning */
    bool touch;           /* write it even if it is unchanged, to store new credentials */
} RehearsalInput;

typedef struct {
    Desired *desired;
    Plan *plan;
} Rehearsal;

void rehearsal_clear(Rehearsal *rehearsal);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rehearsal, rehearsal_clear)

Rehearsal rehearsal_run(const Call *call, const Snapshot *snapshot, const RehearsalInput *input);

/* Reports the problems of a rehearsal, or of applying its plan. `limit` caps their severity. */
void rehearsal_report(Call *call, const Rehearsal *rehearsal, const Diagnostics *problems,
                      Severity limit);

/* Whether an empty swarm would accept `spec`, if it had every object that the spec refers to. */
bool rehearsal_validate(Call *call, const json_t *spec, const Snapshot *snapshot);
