/* Creating, updating, rolling back and removing services. */
#include "swarm/manager/api/admission.h"
#include "swarm/manager/api/api.h"
#include "swarm/manager/api/normalize.h"
#include "swarm/manager/api/validate.h"
#include "swarm/manager/orchestrator/updater.h"
#include "swarm/manager/ports.h"
#include "swarm/manager/task_store.h"
#include "swarm/manager/users.h"

/* The spec as it would be stored, with its networks by ID. */
static json_t *receive(const Manager *manager, const json_t *sent, Refusal *refusal)
{
    g_auto(Refusal) malformed = {0};
    g_auto(Refusal) unknown = {0};
    json_auto_t *spec = normalize_service(manager->hooks.api, sent, &malformed, &unknown);
    json_t *attachments = json_at(spec, PATH_NETWORKS) ?: json_at(spec, "Networks");
    if (!malformed.message && !networks_resolve(manager, attachments, refusal))
        return NULL;
    const Refusal *fault = malformed.message ? &malformed : &unknown;
    if (fault->message) {
        refuse(refusal, fault->status, fault->path, "%s", fault->message);
        return NULL;
    }
    if (!json_at(spec, "Name")) {
        g_autofree char *id = manager->hooks.new_id(manager->hooks.data);
        json_put(spec, "Name", json_sprintf("service_%.12s", id));
    }
    return validate_service_format(manager->hooks.api, spec, refusal) ? g_steal_pointer(&spec)
                                                                      : NULL;
}

static bool check_attachments(const Manager *manager, const json_t *spec, Refusal *refusal)
{
    JSON_EACH (attachment, json_at(spec, PATH_NETWORKS)) {
        const json_t *network = store_get(manager, KIND_NETWORK, json_text(attachment, "Target"));
        if (json_flag(network, "Spec.Ingress"))
            return refuse_invalid(refusal, PATH_NETWORKS,
                                  "%s is the ingress network, which a service cannot join; publish "
                                  "a port instead",
                                  object_name(network));
    }
    return true;
}

static bool check_ingress(const Manager *manager, const json_t *spec, Refusal *refusal)
{
    return !ports_need_ingress(spec) || store_find_ingress(manager) ||
           refuse_invalid(refusal, PATH_PORTS,
                          "the swarm has no ingress network; publish in host mode, or make one "
                          "with: docker network create --driver overlay --ingress ingress");
}

static bool check_files_exist(const Manager *manager, const json_t *spec, Refusal *refusal)
{
    for (Kind kind = KIND_SECRET; kind <= KIND_CONFIG; kind++) {
        const Reference *reference = service_reference(kind);
        json_auto_t *missing = json_array();
        JSON_EACH (use, json_at(spec, reference->list)) {
            const json_t *file = store_get(manager, kind, json_text(use, reference->id));
            if (!json_text_is(use, reference->name, object_name(file)))
                json_array_append(missing, json_at(use, reference->name));
        }
        g_autofree char *names = json_join(missing, ", ");
        if (*names)
            return refuse_invalid(refusal, reference->list,
                                  "there is no %s with the given ID and the name %s",
                                  kind_name(kind), names);
    }
    return true;
}

static void start_iteration(const Manager *manager, json_t *service, int64_t iteration)
{
    json_t *status = json_pack("{s{}so*}", "JobIteration", "LastExecution", store_now(manager));
    if (iteration)
        json_put(status, "JobIteration.Index", json_integer(iteration));
    json_put(service, "JobStatus", status);
}

json_t *services_create(Manager *manager, Kind kind, const json_t *sent, Refusal *refusal)
{
    json_auto_t *spec = receive(manager, sent, refusal);
    if (json_text_is(spec, "TaskTemplate.Runtime", "plugin") && !manager->hooks.experimental) {
        refuse(refusal, REFUSED_OTHER, "TaskTemplate.Runtime",
               "a plugin service needs an engine that runs with --experimental");
        return NULL;
    }
    if (!spec || !validate_service(spec, refusal) || !check_attachments(manager, spec, refusal) ||
        !ports_check_conflicts(manager, spec, NULL, refusal) ||
        !check_ingress(manager, spec, refusal) || !check_files_exist(manager, spec, refusal) ||
        !validate_size(spec, NULL, refusal))
        return NULL;

    json_t *service = admission_add(manager, kind, spec, refusal);
    if (service && service_is_job(spec))
        start_iteration(manager, service, 0);
    if (service)
        ports_allocate(manager, service);
    return service;
}

static bool check_change(Manager *manager, const json_t *service, const json_t *spec,
                         Refusal *refusal)
{
    const json_t *old = json_at(service, "Spec");
    if (!json_same(json_at(spec, "EndpointSpec"), json_at(old, "EndpointSpec")) &&
        !ports_check_conflicts(manager, spec, service, refusal))
        return false;
    if (!json_same(json_at(spec, "Networks"), json_at(old, "Networks")) &&
        json_same(json_at(spec, PATH_NETWORKS), json_at(old, PATH_NETWORKS)))
        return refuse(refusal, REFUSED_UNSUPPORTED, "Networks",
                      "Networks cannot change where they are; move them to " PATH_NETWORKS);
    if (!check_files_exist(manager, spec, refusal))
        return false;
    if (service_mode(spec) != service_mode(old))
        return refuse(refusal, REFUSED_UNSUPPORTED, "Mode",
                      "its mode cannot change from %s to %s; remove it, and create it again",
                      mode_name(service_mode(old)), mode_name(service_mode(spec)));
    return json_text_is(spec, "Name", object_name(service)) ||
           refuse(refusal, REFUSED_UNSUPPORTED, "Name",
                  "%s cannot be renamed; remove it, and create it again", object_name(service));
}

/* The Capacity caches every template it has seen, so in a server it would grow without limit. */
static void forget_templates(Manager *manager)
{
    if (!manager->hooks.instant_agents)
        store_drop_indexes(manager);
}

bool services_update(Manager *manager, Kind kind, const Update *update, Refusal *refusal)
{
    json_auto_t *spec = receive(manager, update->spec, refusal);
    json_t *service = spec ? store_find(manager, kind, update->reference, refusal) : NULL;
    if (!service || !validate_service(spec, refusal) ||
        !check_attachments(manager, spec, refusal) ||
        !check_change(manager, service, spec, refusal))
        return false;

    json_auto_t *next = json_incref(update->rollback ? json_at(service, "PreviousSpec") : spec);
    if (!next)
        return refuse_invalid(refusal, "", "%s has no previous spec to go back to",
                              object_name(service));
    if (!check_ingress(manager, next, refusal) ||
        !admission_check_version(service, update, refusal) ||
        !validate_size(next, json_at(service, "Spec"), refusal) ||
        !admission_check_extra(manager, kind, next, refusal))
        return false;

    json_put(service, "PreviousSpec", json_incref(json_at(service, "Spec")));
    json_put(service, "Spec", json_incref(next));
    json_put(service, "UpdateStatus",
             update->rollback
                 ? json_pack("{ssssso*}", "State", "rollback_started", "Message",
                             "manually requested rollback", "StartedAt", store_now(manager))
                 : NULL);
    if (service_is_job(next))
        start_iteration(manager, service, json_int(service, "JobStatus.JobIteration.Index") + 1);
    ports_allocate(manager, service);
    store_touch(manager, service);
    updater_forget(manager, service);
    forget_templates(manager);
    return true;
}

bool services_release(Manager *manager, G_GNUC_UNUSED Kind kind, const json_t *service,
                      G_GNUC_UNUSED Refusal *refusal)
{
    EACH (Task, task, tasks_of(manager, object_id(service)))
        task_set_desired(manager, task, TASK_REMOVE);
    tasks_reap(manager, object_id(service));
    users_forget(manager, service);
    forget_templates(manager);
    return true;
}

json_t *manager_service_status(const Manager *manager, const char *id)
{
    const json_t *service = store_get(manager, KIND_SERVICE, id), *spec = json_at(service, "Spec");
    bool is_job = service_is_job(spec), by_tasks = service_is_global(spec);
    json_int_t running = 0, completed = 0;
    json_int_t desired = json_int(spec, "Mode.Replicated.Replicas") +
                         json_int(spec, "Mode.ReplicatedJob.MaxConcurrent");
    EACH (const Task, task, tasks_of(manager, id)) {
        if (is_job && task_is_dirty(manager, task, service))
            continue;
        running += task->state == TASK_RUNNING;
        completed += is_job && task->state == TASK_COMPLETE;
        desired += by_tasks && (task->desired == TASK_RUNNING ||
                                (task->desired == TASK_COMPLETE && task->state != TASK_COMPLETE));
    }
    return json_pack("{sIsIsI}", "RunningTasks", running, "DesiredTasks", desired, "CompletedTasks",
                     completed);
}
