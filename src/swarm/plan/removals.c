/* What is removed: services and networks that the file has dropped, and versions that nothing
 * needs. */
#include "swarm/plan/planner.h"

#include "document/unread.h"
#include "swarm/spec/stored_job.h"

static bool is_left_over(const Planner *planner, Kind kind, const char *name, const json_t *live)
{
    return object_in_stack(live, planner->desired->stack) &&
           !desired_find(planner->desired, kind, name) &&
           !json_object_get(planner->desired->unmanaged[kind], name) &&
           !json_object_get(planner->desired->unmanaged[kind], UNREAD);
}

/* A one-off task is no drift, but it would keep the stack's networks and secrets in use. */
static bool goes_with_stack(const Planner *planner, const json_t *service)
{
    const char *stack = object_label(service, LABEL_TASK_OF);
    return planner->plan->options.destroy && *stack && g_str_equal(stack, planner->desired->stack);
}

static bool prunes(const Planner *planner)
{
    return planner->plan->options.prune || planner->plan->options.destroy;
}

static void remove_services(Planner *planner)
{
    json_auto_t *names = json_sorted_keys(planner->snapshot->objects[KIND_SERVICE]);
    JSON_EACH (key, names) {
        const char *name = json_string_value(key);
        const json_t *live = snapshot_find(planner->snapshot, KIND_SERVICE, name);
        if (!is_left_over(planner, KIND_SERVICE, name, live) && !goes_with_stack(planner, live))
            continue;
        if (prunes(planner)) {
            plan_restarts(planner,
                          planner_add(planner, KIND_SERVICE, ACTION_REMOVE, NULL, live, NULL));
            json_object_del(planner->outcome, name);
        } else {
            diagnose_as(planner->plan->problems, SEVERITY_WARNING,
                        DIAGNOSIS(PROBLEM_NOT_PRUNED, REMEDY_PRUNE), NOWHERE, name,
                        "this service is not in the file, and stays");
        }
    }
}

/* The services that will use each object of a kind: one name for each. */
static json_t *future_users(const Planner *planner, Kind kind)
{
    json_t *users = json_object();
    JSON_EACH_MEMBER (name, spec, planner->outcome)
        service_note_uses(spec, kind, users);
    return users;
}

/* Returns false if a damaged record may need more than is noted. */
static bool note_past_uses(const Planner *planner, Kind kind, json_t *uses)
{
    if (planner->plan->options.destroy)
        return true;
    JSON_EACH_MEMBER (name, service, planner->snapshot->objects[KIND_SERVICE]) {
        service_note_uses(json_at(service, "Spec"), kind, uses);
        if (!planner_find(planner, KIND_SERVICE, name) && !service_is_run(service))
            service_note_uses(json_at(service, "PreviousSpec"), kind, uses);
    }
    return history_note_listed(planner->history, kind_plural(kind), uses);
}

static void warn_in_use(Planner *planner, Kind kind, const char *name, const char *user)
{
    diagnose_as(planner->plan->problems, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_IN_USE), NOWHERE, name,
                "this %s stays, as %s uses it", kind_name(kind), user);
}

static void remove_networks(Planner *planner)
{
    json_auto_t *users = future_users(planner, KIND_NETWORK);
    json_auto_t *names = json_sorted_keys(planner->snapshot->objects[KIND_NETWORK]);
    JSON_EACH (key, names) {
        const char *name = json_string_value(key);
        const json_t *live = snapshot_find(planner->snapshot, KIND_NETWORK, name);
        if (!prunes(planner) || !is_left_over(planner, KIND_NETWORK, name, live))
            continue;
        if (json_object_get(users, name))
            warn_in_use(planner, KIND_NETWORK, name, json_text(json_object_get(users, name), ""));
        else if (json_object_get(planner->snapshot->attached, name))
            warn_in_use(planner, KIND_NETWORK, name, "a container");
        else
            planner_add(planner, KIND_NETWORK, ACTION_REMOVE, NULL, live, NULL);
    }
}

/* Old versions go only along with some other change, so that they alone never make a plan. */
static json_t *removable_files(Planner *planner, Kind kind, bool with_old_versions)
{
    json_auto_t *versions = snapshot_versions(planner->snapshot, kind, planner->desired->stack);
    json_auto_t *users = future_users(planner, kind);
    json_auto_t *chosen = json_object();
    JSON_EACH_MEMBER (logical, name, planner->plan->chosen[kind])
        json_object_set(chosen, json_string_value(name), name);

    json_t *removable = json_object();
    JSON_EACH_MEMBER (logical, list, versions)
        JSON_EACH (live, list) {
            const char *name = object_name(live);
            bool old = json_object_get(planner->plan->chosen[kind], logical);
            if (json_object_get(chosen, name))
                continue;
            if (old ? !with_old_versions
                    : !prunes(planner) || !is_left_over(planner, kind, logical, live))
                continue;
            if (!json_object_get(users, name))
                json_object_set(removable, name, live);
            else if (planner->plan->options.destroy)
                warn_in_use(planner, kind, name, json_text(json_object_get(users, name), ""));
        }
    return removable;
}

static void remove_files(Planner *planner, Kind kind, bool with_old_versions)
{
    json_auto_t *removable = removable_files(planner, kind, with_old_versions);
    json_auto_t *needed = json_object();
    if (json_is_blank(removable) || !note_past_uses(planner, kind, needed))
        return;
    json_auto_t *names = json_sorted_keys(removable);
    JSON_EACH (key, names) {
        const char *name = json_string_value(key);
        const Change *earlier = planner_find(planner, kind, name);
        if (json_object_get(needed, name) || (earlier && earlier->action == ACTION_REMOVE))
            continue;
        Change *change =
            planner_add(planner, kind, ACTION_REMOVE, NULL, json_object_get(removable, name), NULL);
        if (!planner->plan->options.destroy)
            change_note(change, "no service or revision uses it");
    }
}

void plan_removals(Planner *planner)
{
    remove_services(planner);
    plan_remove_runs(planner);
    remove_networks(planner);
    for (Kind kind = KIND_SECRET; kind <= KIND_CONFIG; kind++)
        remove_files(planner, kind, false);
    if (!plan_stores_record(planner->plan))
        return;

    /* There will be a new record, and what only the oldest one needed can go with it. */
    history_expect_record(planner->history, planner->plan->options.cause);
    for (Kind kind = KIND_SECRET; kind <= KIND_CONFIG; kind++)
        remove_files(planner, kind, true);
}
