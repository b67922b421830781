#include "pipeline/skipping.h"

#include "base/each.h"

/* As in Drone, a pipeline that is left out passes its own dependencies on to its dependents. */
static void find_blocker(Pipeline *pipeline, bool *seen)
{
    if (seen[pipeline->number])
        return;
    seen[pipeline->number] = true;
    EACH (Pipeline, other, pipeline->dependencies) {
        find_blocker(other, seen);
        if (!pipeline->blocker)
            pipeline->blocker = other->unsupported ? other : other->blocker;
    }
}

bool skipping_is_blocked(const Pipeline *pipeline)
{
    return pipeline->blocker && !pipeline->left_out && pipeline->runs.on_success;
}

void skipping_find_blockers(PipelineFile *file, Diagnostics *diagnostics)
{
    g_autofree bool *seen = g_new0(bool, file->pipelines->len + 1);
    EACH (Pipeline, pipeline, file->pipelines) {
        find_blocker(pipeline, seen);
        if (skipping_is_blocked(pipeline))
            diagnose_as(
                diagnostics, SEVERITY_WARNING,
                DIAGNOSIS(PROBLEM_UNSUPPORTED, REMEDY_SKIP_PIPELINE, pipeline->blocker->name),
                origins_find(file->origins, pipeline->spec, "depends_on"), pipeline->name,
                "blocked: it depends on %s, which berth cannot run", pipeline->blocker->name);
    }
}

static bool has_work(const Pipeline *pipeline)
{
    EACH (const PipelineStep, step, pipeline->steps)
        if (!step->is_clone && !step->is_service && step->runs.on_success)
            return true;
    return false;
}

/* NULL if it runs some step. */
static const char *why_idle(const Pipeline *pipeline)
{
    if (pipeline->left_out)
        return pipeline->left_out;
    if (skipping_is_blocked(pipeline))
        return "blocked";
    return pipeline->runs.on_success && has_work(pipeline) ? NULL : "it is only for failures";
}

bool skipping_check_work(const PipelineFile *file, bool may_be_empty, Diagnostics *diagnostics)
{
    g_autoptr(GString) reasons = g_string_new(NULL);
    bool is_meant = true;
    EACH (const Pipeline, pipeline, file->pipelines) {
        const char *reason = why_idle(pipeline);
        if (!reason)
            return true;
        g_string_append_printf(reasons, "\n%s: %s", pipeline->name, reason);
        is_meant &= !pipeline->unsupported;
    }
    Remedy remedy = is_meant && !may_be_empty ? REMEDY_ALLOW_EMPTY : REMEDY_NONE;
    diagnose_as(diagnostics, is_meant && may_be_empty ? SEVERITY_WARNING : SEVERITY_ERROR,
                DIAGNOSIS(PROBLEM_INCOMPLETE, remedy), NOWHERE, NULL, "no step would run:%s",
                reasons->str);
    return false;
}
