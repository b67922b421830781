#include "pipeline/kube/internal.h"

#include "base/each.h"
#include "pipeline/image_check.h"
#include "pipeline/kube/placement_internal.h"

typedef struct {
    PipelineRun *run;
    Diagnostics *diagnostics;
} NodeCheck;

/* Many users may run Jobs but not read nodes. A connection or login failure is an error. */
static void on_nodes(const KubeReply *reply, void *data)
{
    const NodeCheck *check = data;
    if (!reply->error)
        check->run->nodes = json_incref(json_at(reply->json, "items"));
    else if (reply->status == 0 || reply->status == 401)
        diagnose_failure(check->diagnostics, NOWHERE, reply->error);
    else
        diagnose_warning(check->diagnostics, NOWHERE,
                         "cannot tell whether there is a node for each pipeline: %s",
                         reply->error->message);
}

bool pipeline_run_check(PipelineRun *run, char *const *environment, Diagnostics *diagnostics)
{
    ImageCheck *images = image_check_start(run->file, run->settings.secrets, environment,
                                           run->registry_timeout, run->cancel);
    NodeCheck check = {run, diagnostics};
    kube_list(run->kube, &(KubeRequest){.path = KUBE_CORE "/nodes", .cancel = run->cancel},
              on_nodes, &check);
    kube_run(run->kube, NULL, NULL);
    EACH (Pipeline, pipeline, run->file->pipelines)
        if (run->nodes && !pipeline->left_out)
            placement_check(pipeline, run->nodes, run->node_timeout > 0, run->file->origins,
                            diagnostics);
    image_check_finish(images, diagnostics);
    return !diagnostics->errors;
}

static void tick(void *data)
{
    Runner *runner = data;
    const KubeWatch *pods = runner->pods;
    if (!pods->objects) {
        if (cancel_requested(runner->run->cancel))
            kube_watch_stop(runner->pods);
        return;
    }
    if (pods->error && !pods->ended && !runner->warned_of_watch) {
        runner->warned_of_watch = true;
        g_autofree char *text =
            g_strconcat("lost sight of the pods, and trying again: ", pods->error->message, NULL);
        runner->run->on_note(&(RunNote){NOTE_WARNING, .text = text}, runner->run->data);
    }

    bool moved = true, all_done = true;
    while (moved) {
        moved = false;
        all_done = true;
        EACH (PipelineJob, job, runner->jobs) {
            JobPhase before = job->phase;
            pipeline_job_advance(job);
            moved |= job->phase != before;
            all_done &= job->phase == JOB_DONE;
        }
    }
    if (all_done)
        kube_watch_stop(runner->pods);
}

static void outcome_free(PipelineOutcome *outcome)
{
    g_free(outcome->node);
    g_free(outcome->platform);
    g_free(outcome);
}

GPtrArray *pipeline_run_execute(const PipelineRun *run, GError **error)
{
    g_autoptr(GPtrArray) outcomes = g_ptr_array_new_with_free_func((GDestroyNotify)outcome_free);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func((GDestroyNotify)pipeline_job_free);
    json_auto_t *failed = json_array();
    g_autofree char *path =
        kube_path(run->kube, KUBE_CORE, "pods?labelSelector=" LABEL_RUN "%%3D%s", run->settings.id);
    Runner runner = {run, kube_watch_start(run->kube, path), jobs, failed};
    EACH (const Pipeline, pipeline, run->file->pipelines) {
        PipelineOutcome *outcome = g_new(PipelineOutcome, 1);
        *outcome = (PipelineOutcome){pipeline};
        g_ptr_array_add(outcomes, outcome);
        g_ptr_array_add(jobs, pipeline_job_new(&runner, outcome));
    }
    kube_run(run->kube, tick, &runner);

    bool began = runner.pods->objects != NULL;
    if (!began)
        fail(error, ERROR_REFUSED, "cannot follow pods, so nothing was created: %s",
             runner.pods->error->message);
    kube_watch_free(runner.pods);
    return began ? g_steal_pointer(&outcomes) : NULL;
}
