/* Removes the old versions of a secret that has leaked, although kept revisions need them. */
#include "swarm/plan/planner.h"

#include "base/text.h"

#include <inttypes.h>

/* The array of its versions, or NULL after an error. */
static json_t *find_versions(const Planner *planner)
{
    const char *stack = planner->desired->stack, *key = planner->plan->options.retired;
    json_auto_t *all = snapshot_versions(planner->snapshot, KIND_SECRET, stack);
    g_autofree char *name = g_strjoin("_", stack, key, NULL);
    json_t *versions = json_object_get(all, name) ?: json_object_get(all, key);
    if (versions)
        return json_incref(versions);
    Guess guess = {.written = key};
    JSON_EACH_MEMBER (logical, others, all)
        guess_consider(&guess, service_key(logical, stack));
    g_autofree char *hint = guess_hint(&guess);
    diagnose_as(planner->plan->problems, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_NOT_FOUND), NOWHERE,
                NULL, "the stack has no secret \"%s\"%s", key, hint);
    return NULL;
}

/* By each secret's name, a service that has it. The engine minds only specs, and not old tasks. */
static json_t *find_users(const Snapshot *snapshot)
{
    json_t *users = json_object();
    JSON_EACH_MEMBER (name, service, snapshot->objects[KIND_SERVICE]) {
        service_note_uses(json_at(service, "Spec"), KIND_SECRET, users);
        JSON_EACH (task, snapshot_tasks(snapshot, service)) {
            if (!task_is_wanted(task))
                continue;
            json_auto_t *spec =
                json_pack("{sssO*}", "Name", name, "TaskTemplate", json_at(task, "Spec"));
            service_note_uses(spec, KIND_SECRET, users);
        }
    }
    return users;
}

static bool uses_any(const json_t *spec, const json_t *removed)
{
    JSON_EACH_MEMBER (name, secret, removed)
        if (service_uses(spec, KIND_SECRET, name))
            return true;
    return false;
}

static void warn_of_revisions(const Planner *planner, const char *stack, const json_t *removed)
{
    g_autoptr(Diagnostics) for_history_to_say = diagnostics_new();
    g_autoptr(History) history = history_new(planner->snapshot, stack, for_history_to_say);
    json_auto_t *numbers = json_array();
    EACH (Revision, revision, history->revisions) {
        bool lost = false;
        JSON_EACH_MEMBER (name, spec, json_at(history_record(history, revision), "wanted.services"))
            lost |= uses_any(spec, removed);
        if (lost)
            json_array_insert_new(numbers, 0, json_sprintf("%" PRId64, revision->number));
    }
    g_autofree char *listed = json_join(numbers, ", ");
    if (*listed)
        diagnose_as(planner->plan->problems, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_HISTORY), NOWHERE,
                    NULL, "revision%s %s of %s can then not be restored",
                    plural((int64_t)json_array_size(numbers)), listed, stack);
}

/* Other stacks may have had the secret as an external one. */
static void warn_of_all_revisions(const Planner *planner, const json_t *removed)
{
    json_auto_t *stacks = json_object();
    JSON_EACH_MEMBER (name, config, planner->snapshot->objects[KIND_CONFIG])
        if (*object_label(config, LABEL_REVISION))
            json_object_set(stacks, object_label(config, LABEL_STACK), json_true());
    json_auto_t *names = json_sorted_keys(stacks);
    JSON_EACH (stack, names)
        warn_of_revisions(planner, json_string_value(stack), removed);
}

void plan_retirement(Planner *planner)
{
    json_auto_t *versions = planner->plan->options.retired ? find_versions(planner) : NULL;
    if (!versions)
        return;
    const json_t *newest = NULL;
    JSON_EACH (version, versions)
        newest = object_version(version) > object_version(newest) ? version : newest;

    json_auto_t *users = find_users(planner->snapshot);
    json_auto_t *removed = json_object();
    JSON_EACH (version, versions) {
        const char *name = object_name(version);
        const char *user = json_string_value(json_object_get(users, name));
        if (user && version != newest)
            diagnose_as(planner->plan->problems, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_IN_USE), NOWHERE,
                        name, "%s still uses this old version; roll out the new one there first",
                        user);
        else if (user && json_array_size(versions) == 1)
            diagnose_as(planner->plan->problems, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_IN_USE),
                        NOWHERE, name,
                        "this is its only version, and it stays, as %s uses it; if it has leaked, "
                        "apply new content first",
                        user);
        else if (!user)
            json_object_set(removed, name, version);
    }
    json_auto_t *names = planner->plan->problems->errors ? NULL : json_sorted_keys(removed);
    JSON_EACH (name, names)
        planner_add(planner, KIND_SECRET, ACTION_REMOVE, NULL,
                    json_object_get(removed, json_string_value(name)), NULL);
    if (!json_is_blank(names))
        warn_of_all_revisions(planner, removed);
}
