/*
 * An assignment: all that a worker needs to run one task, as JSON that shares nothing with the
 * state.
 *
 *   Task      the task's record, whose Spec is its service's
 *   Name      its container's
 *   Context   for its templates
 *   Networks  [{"ID", "Spec", "Aliases"}], the one with the way out first; none on the host's own
 *   Files     [{"Kind", "Name", "File", "Data", "Templating"}]
 *   Auth      for its image's registry; may be absent
 *   Fault     why it cannot have a container; may be absent
 */
#pragma once

#include "serve/store/state.h"

json_t *assignment_new(const State *state, const json_t *task);

/* Whether a task's record says that it should run, now or later. */
bool task_should_run(const json_t *task);
