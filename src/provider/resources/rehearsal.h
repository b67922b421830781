/*
 * Rehearsing the write of one network or service, with the core's own plan.
 *
 * A plan sees one resource at a time, and cannot know what else the run will change. So only what
 * no cluster would take is an error then. What depends on the cluster is a warning, and is tried
 * again, as an error, just before the write.
 */
#pragma once

#include "provider/framework/resource.h"
#include "swarm/plan/plan.h"

typedef struct {
    const json_t *wanted; /* the spec as the call's state has it, to which problems point */
    const json_t *live;   /* NULL for a creation */
    const json_t *spec;   /* what is to be written */
    bool force;           /* tasks that no node can take are only a warning */
    bool touch;           /* it is written even if it is as before, for new credentials */
} RehearsalInput;

typedef struct {
    Desired *desired;
    Plan *plan;
} Rehearsal;

void rehearsal_clear(Rehearsal *rehearsal);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rehearsal, rehearsal_clear)

Rehearsal rehearsal_run(const Call *call, const Snapshot *snapshot, const RehearsalInput *input);

/* Passes on a trial's problems, or those of applying its plan, as at most this severe. */
void rehearsal_report(Call *call, const Rehearsal *rehearsal, const Diagnostics *problems,
                      Severity limit);

/* Whether an empty swarm would take `spec`, if it had all that the spec refers to. */
bool rehearsal_validate(Call *call, const json_t *spec, const Snapshot *snapshot);
