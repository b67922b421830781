/* The requests behind one step. A write whose outcome is not known is checked, then repeated. */
#include "swarm/apply/internal.h"

#include "base/bytes.h"
#include "docker/errors.h"
#include "image/credentials.h"
#include "image/reference.h"
#include "swarm/apply/read_cluster.h"
#include "swarm/spec/network.h"

/* For the engine to release a port or a network. */
#define RELEASE_TIMEOUT (20 * SECOND)

enum { WRITE_ATTEMPTS = 4 };

static void send_write(StepJob *job, int64_t delay);

static void finish_with(StepJob *job, ErrorCode code, const char *message)
{
    g_autoptr(GError) error = g_error_new_literal(BERTH_ERROR, (int)code, message);
    job_finish(job, error);
}

static void announce_wait(StepJob *job, const char *what)
{
    const Observer *observer = &job->run->options->observer;
    if (!job->announced && observer->waiting_for && clock_now() - job->started > SECOND) {
        job->announced = true;
        observer->waiting_for(what, observer->data);
    }
}

static bool has_time_left(const StepJob *job)
{
    return clock_now() < MIN(job->started + RELEASE_TIMEOUT, job->run->deadline);
}

/* A copy of a service's spec that refers to objects by the IDs that they have now. */
static json_t *with_ids(const ApplyRun *run, const json_t *spec)
{
    json_t *bound = json_copy_containers(spec);
    for (Kind kind = 0; kind < KIND_SERVICE; kind++) {
        const Reference *reference = service_reference(kind);
        JSON_EACH (use, json_at(bound, reference->list))
            json_object_set(use, reference->id,
                            json_object_get(run->ids[kind], json_text(use, reference->name)));
    }
    json_t *config =
        json_object_get(run->ids[KIND_CONFIG], json_text(bound, PATH_CREDENTIAL_CONFIG));
    if (config)
        json_put(bound, PATH_CREDENTIAL_CONFIG, json_incref(config));
    return bound;
}

static json_t *body_of(const StepJob *job)
{
    const Step *step = job->step;
    if (step->kind == KIND_SERVICE)
        return with_ids(job->run, step->spec);
    json_t *body = json_deep_copy(step->spec);
    if (step->kind == KIND_NETWORK) {
        json_put(body, "Scope", json_string("swarm"));
        json_put(body, "CheckDuplicate", json_true());
    }
    g_autofree char *data = step->data ? bytes_to_base64(step->data) : NULL;
    json_put(body, "Data", json_string(data));
    return body;
}

static void note_success(StepJob *job, const json_t *reply)
{
    const Step *step = job->step;
    json_t *id = json_at(reply, "ID") ?: json_at(reply, "Id"), *shared = job->run->options->created;
    if (step->type == STEP_CREATE)
        json_object_set(job->run->ids[step->kind], step_name(step), id);
    if (step->type == STEP_CREATE && shared)
        json_object_set(json_ensure_object(shared, kind_name(step->kind)), step_name(step), id);
    if (step->type == STEP_CREATE && step->kind == KIND_NETWORK)
        job->created = json_pack("{sOsO}", "ID", id, "Spec", step->spec);
    if (step->type == STEP_REMOVE)
        json_object_set(job->run->removed, object_id(step->live), json_true());
    else if (step->kind == KIND_SERVICE)
        json_object_set(job->run->written, step_name(step), step->spec);
}

static void ask_about_object(StepJob *job, EngineDone *done, int64_t delay)
{
    const Step *step = job->step;
    const json_t *object = step->live ?: job->created;
    g_autofree char *path =
        engine_path(kind_plural(step->kind), object ? object_id(object) : step_name(step), NULL);
    engine_send(job->run->engine, &(EngineRequest){.path = path, .delay = delay}, done, job);
}

/* The manager removes a network at once. Its name is free only when this node has done so too. */
static void on_removing_network(const EngineReply *reply, void *data)
{
    StepJob *job = data;
    if (reply->error || !has_time_left(job)) {
        job_finish(job, NULL);
        return;
    }
    announce_wait(job, "a removed network to go");
    ask_about_object(job, on_removing_network, POLL_INTERVAL / 4);
}

/* The manager accepts a network first, and allocates it later or never. */
static void on_new_network(const EngineReply *reply, void *data)
{
    StepJob *job = data;
    if (reply->error || !network_is_unallocated(reply->json)) {
        job_finish(job, NULL);
    } else if (has_time_left(job)) {
        announce_wait(job, "a network to be allocated");
        ask_about_object(job, on_new_network, POLL_INTERVAL);
    } else {
        finish_with(job, ERROR_REFUSED,
                    "the engine accepted it, and has not allocated it; the manager's log says why");
    }
}

static void succeed(StepJob *job, const json_t *reply)
{
    const Step *step = job->step;
    note_success(job, reply);
    bool replaces =
        job->created && snapshot_find(job->run->plan->snapshot, KIND_NETWORK, step_name(step));
    if (step->type == STEP_REMOVE && step->kind == KIND_NETWORK)
        ask_about_object(job, on_removing_network, 0);
    else if (replaces)
        ask_about_object(job, on_new_network, 0);
    else
        job_finish(job, NULL);
}

static bool service_has_spec(const ApplyRun *run, const json_t *found, const json_t *spec)
{
    json_auto_t *bound = with_ids(run, spec);
    /* Only the engine knows its ID for "host", and it keeps the order of the list. */
    JSON_EACH (attachment, json_at(bound, PATH_NETWORKS))
        if (network_is_predefined(json_text(attachment, "Target")))
            json_object_update(attachment,
                               json_array_get(json_at(found, PATH_NETWORKS), attachment_index));
    g_autoptr(GPtrArray) differences = spec_diff(KIND_SERVICE, found, bound);
    return !differences->len &&
           json_int(found, PATH_FORCE_UPDATE) == json_int(spec, PATH_FORCE_UPDATE);
}

static bool has_spec(const StepJob *job, const json_t *object, const json_t *spec)
{
    Kind kind = job->step->kind;
    const json_t *found = kind == KIND_NETWORK ? object : json_at(object, "Spec");
    if (kind == KIND_SERVICE)
        return service_has_spec(job->run, found, spec);
    json_auto_t *body = body_of(job);
    return json_same(json_at(found, "Labels"), json_at(spec, "Labels")) &&
           (kind != KIND_CONFIG || !job->step->data ||
            json_same(json_at(found, "Data"), json_at(body, "Data")));
}

/* `object` is NULL if there is none. A rollout changes a service's version, but not its spec. */
static bool is_as_before(const StepJob *job, const json_t *object)
{
    const Step *step = job->step;
    if (step->type != STEP_UPDATE)
        return (step->type == STEP_CREATE) == !object;
    const json_t *written =
        step->kind == KIND_SERVICE ? json_object_get(job->run->written, step_name(step)) : NULL;
    return object && has_spec(job, object, written ?: json_at(step->live, "Spec"));
}

static void on_check(const EngineReply *reply, void *data)
{
    StepJob *job = data;
    const Step *step = job->step;
    const json_t *object = reply->error ? NULL : reply->json;
    bool answered = json_is_object(object) || (reply->status == 404 && reply->json);
    if (!answered || (is_as_before(job, object) && job->attempts >= WRITE_ATTEMPTS)) {
        job_finish(job, job->last_error);
    } else if (is_as_before(job, object)) {
        job->version = object_version(object);
        send_write(job, (job->attempts - 1) * POLL_INTERVAL);
    } else if (step->type == STEP_REMOVE || (object && has_spec(job, object, step->spec))) {
        succeed(job, object);
    } else {
        g_autoptr(GError) error = NULL;
        fail_as(&error, ERROR_REFUSED, DIAGNOSIS(PROBLEM_STALE_PLAN),
                "someone else has changed it since the plan was made; plan again");
        job_finish(job, error);
    }
}

/* Whether the refusal is one that goes away as earlier steps take effect. */
static bool is_temporary_refusal(const Step *step, const GError *error)
{
    if (step->type == STEP_REMOVE)
        return step->kind == KIND_NETWORK && engine_error_has(error, CAUSE_NETWORK_HAS_TASKS);
    return step->claims_port && engine_error_has(error, CAUSE_PORT_IN_USE);
}

static void on_write(const EngineReply *reply, void *data)
{
    StepJob *job = data;
    const Step *step = job->step;
    g_autoptr(GError) error = reply->error ? g_error_copy(reply->error) : NULL;
    if (!error && step->type == STEP_CREATE &&
        !*json_text_or(reply->json, "ID", json_text(reply->json, "Id")))
        engine_protocol_error(job->run->engine, "its reply has no ID", &error);

    if (!error || (step->type == STEP_REMOVE && error->code == ERROR_NOT_FOUND)) {
        succeed(job, reply->json);
    } else if (is_temporary_refusal(step, error) &&
               (step->type == STEP_REMOVE ? clock_now() < job->run->deadline
                                          : has_time_left(job))) {
        announce_wait(job,
                      step->claims_port ? "a port to be released" : "tasks to leave a network");
        send_write(job, POLL_INTERVAL);
    } else {
        /* Even a plain refusal is checked: it may be that of a copy which libcurl sent again. */
        bool final = reply->status >= 400 && reply->status < 500;
        job->attempts = final ? WRITE_ATTEMPTS : job->attempts + 1;
        g_clear_error(&job->last_error);
        job->last_error = g_steal_pointer(&error);
        ask_about_object(job, on_check, 0);
    }
}

static const char *registry_auth_for(const StepJob *job)
{
    g_autoptr(Image) image = image_parse(json_text(job->step->spec, PATH_IMAGE), NULL);
    return image ? credentials_choose(job->run->options->registry_auth, image) : NULL;
}

static void send_write(StepJob *job, int64_t delay)
{
    const Step *step = job->step;
    const char *id = object_id(step->live);
    g_autofree char *path =
        step->type == STEP_UPDATE
            ? engine_update_path(kind_plural(step->kind), id, job->version)
            : engine_path(kind_plural(step->kind), step->live ? id : "create", NULL);
    json_auto_t *body = step->spec ? body_of(job) : NULL;
    const EngineRequest request = {body ? "POST" : "DELETE", path, body, registry_auth_for(job),
                                   delay};
    engine_send(job->run->engine, &request, on_write, job);
}

static void ask_about_tasks(StepJob *job, int64_t delay);

static void on_tasks(const EngineReply *reply, void *data)
{
    StepJob *job = data;
    const ApplyRun *run = job->run;
    bool lingering = false;
    JSON_EACH (task, reply->json)
        lingering |= json_object_get(run->removed, json_text(task, "ServiceID")) &&
                     snapshot_task_may_run(run->plan->snapshot, task);

    if (reply->error &&
        (reply->error->code == ERROR_CANCELLED || ++job->attempts >= WRITE_ATTEMPTS)) {
        job_finish(job, reply->error);
    } else if (!reply->error && !lingering) {
        job_finish(job, NULL);
    } else if (clock_now() >= run->deadline) {
        finish_with(job, ERROR_TIMED_OUT, "the time limit passed before the old tasks had stopped");
    } else {
        announce_wait(job, "the old tasks to stop");
        ask_about_tasks(job, POLL_INTERVAL);
    }
}

static void ask_about_tasks(StepJob *job, int64_t delay)
{
    g_autofree char *path = engine_stack_path("tasks", job->run->plan->desired->stack);
    engine_send(job->run->engine, &(EngineRequest){.path = path, .delay = delay}, on_tasks, job);
}

void job_start(StepJob *job)
{
    if (job->step->type == STEP_AWAIT_TASKS)
        ask_about_tasks(job, 0);
    else
        send_write(job, 0);
}
