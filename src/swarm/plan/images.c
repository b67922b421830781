/* Images, and the CPUs that a service may run on. */
#include "swarm/plan/rehearsal/placement.h"

#include "image/reference.h"
#include "swarm/spec/constraint.h"
#include "swarm/spec/platform_list.h"
#include "swarm/spec/stored_job.h"

static char *pinned_image(const Planner *planner, const Wanted *wanted, const json_t *live)
{
    const char *running = json_text(live, "Spec." PATH_IMAGE),
               *written = planner_image(planner, wanted);
    const char *digest = planner_image_facts(planner, wanted).digest;
    if (digest)
        return image_pin(written, digest);
    return live && image_came_from(running, written) ? g_strdup(running) : image_normalize(written);
}

/* {"wanted": the list for Swarm, "kept": the last live list that was found to mean the same} */
static json_t *platform_lists(const Planner *planner, const Wanted *wanted)
{
    json_auto_t *named = wanted->platform
                             ? json_pack("[O]", wanted->platform)
                             : json_incref(planner_image_facts(planner, wanted).platforms);
    g_autofree char *key = json_join(named, " ");
    json_t *lists = json_ensure_object(planner->platform_lists, key);
    if (!json_at(lists, "wanted"))
        json_put(lists, "wanted", platforms_for_swarm(named));
    return lists;
}

/* Whether `spec` has the image that `live` runs, as far as that can be known. */
static bool keeps_image(const json_t *live, const json_t *spec)
{
    const char *running = json_text(live, "Spec." PATH_IMAGE), *image = json_text(spec, PATH_IMAGE);
    const char *digest = strchr(running, '@');
    return digest ? !g_strcmp0(digest, strchr(image, '@')) : image_came_from(image, running);
}

static json_t *choose_platforms(const Planner *planner, const Wanted *wanted, const json_t *live,
                                const json_t *spec)
{
    json_t *current = json_at(live, "Spec." PATH_PLATFORMS);
    json_t *lists = platform_lists(planner, wanted), *list = json_at(lists, "wanted");
    if (live && json_has_text(wanted->ignored, "image"))
        return json_incref(current);
    /* One image's platforms say nothing of another's. */
    if (json_is_blank(list))
        return current && keeps_image(live, spec) ? json_incref(current) : NULL;
    if (json_equal(current, json_at(lists, "kept")))
        return json_incref(current);
    if (!platforms_equivalent(current, list, planner->snapshot->nodes))
        return json_incref(list);
    json_put(lists, "kept", json_incref(current));
    return json_incref(current);
}

/* Whether any entry of the list has this value under a constraint's key. */
static bool platforms_have(const json_t *list, const char *key, const char *value)
{
    bool by_os = g_str_equal(key, CONSTRAINT_OS);
    JSON_EACH (entry, list)
        if (platforms_admit(list, by_os ? value : json_text(entry, "OS"),
                            by_os ? json_text(entry, "Architecture") : value))
            return true;
    return json_is_blank(list);
}

static void exclude(json_t *spec, const char *key, const char *value)
{
    if (!*value || platforms_have(json_at(spec, PATH_PLATFORMS), key, value))
        return;
    g_autofree char *constraint = g_strconcat(key, "!=", value, NULL);
    json_t *list = json_ensure_array(json_at(spec, "TaskTemplate.Placement"), "Constraints");
    if (!json_has_text(list, constraint))
        json_array_append_new(list, json_string(constraint));
}

/*
 * Swarm gives a global service a task on each node that meets its constraints, whatever its
 * platforms say. On the wrong CPU that task is pending for ever, and updates hang on it.
 */
void plan_exclude_other_cpus(const Planner *planner, const json_t *live, json_t *spec)
{
    if (!service_is_global(spec))
        return;
    JSON_EACH (node, planner->snapshot->nodes) {
        exclude(spec, CONSTRAINT_OS, json_text(node, "Description.Platform.OS"));
        exclude(spec, CONSTRAINT_ARCH, json_text(node, "Description.Platform.Architecture"));
    }
    /* It is not a change if the last node with some CPU has left. */
    JSON_EACH (text, json_at(live, "Spec." PATH_CONSTRAINTS)) {
        g_autoptr(Constraint) constraint = constraint_parse(json_text(text, ""), NULL);
        if (constraint && !constraint->equal && g_str_has_prefix(constraint->key, "node.platform."))
            exclude(spec, constraint->key, constraint->value);
    }
}

static void note_respellings(const Planner *planner, Change *change)
{
    if (change->live && !differences_touch(change->differences, PATH_CONSTRAINTS))
        return;
    JSON_EACH (text, json_at(change->wanted->spec, PATH_CONSTRAINTS)) {
        json_auto_t *meant = constraint_respell(json_text(text, ""), planner->snapshot->nodes);
        g_autofree char *listed = json_join(meant, " and ");
        if (meant)
            change_note(change, "in the nodes' words, %s is %s", json_text(text, ""),
                        *listed ? listed : "any of them");
    }
}

void plan_image(Planner *planner, const Wanted *wanted, const json_t *live, json_t *spec)
{
    g_autofree char *image = pinned_image(planner, wanted, live);
    json_put(spec, PATH_IMAGE, json_string(image));
    if (wanted->recipe)
        spec_set_label(spec, LABEL_IMAGE, image);
    json_put(spec, PATH_PLATFORMS, choose_platforms(planner, wanted, live, spec));
    if (json_at(spec, PATH_CONSTRAINTS))
        json_put(spec, PATH_CONSTRAINTS,
                 constraints_for_nodes(json_at(spec, PATH_CONSTRAINTS), planner->snapshot->nodes));
    plan_exclude_other_cpus(planner, live, spec);
}

/* The platforms of the nodes that meet the constraints, sorted. Drained ones may come back. */
static json_t *node_platforms(const Planner *planner, const json_t *constraints)
{
    json_auto_t *present = json_array();
    JSON_EACH (node, planner->snapshot->nodes) {
        g_autofree char *platform = platform_of_node(node);
        if (constraints_admit(constraints, node))
            json_array_append_new(present, json_string(platform));
    }
    return json_sorted_set(present);
}

/*
 * A service that was kept to its image's CPUs gets another image, whose CPUs are not known. Reports
 * that, and returns true, if the service could then run on more than one kind.
 */
static bool report_unknown_cpus(Planner *planner, const Wanted *wanted, const json_t *live,
                                const json_t *spec)
{
    const ImageFacts facts = planner_image_facts(planner, wanted);
    if (json_is_blank(json_at(live, "Spec." PATH_PLATFORMS)) || keeps_image(live, spec) ||
        !json_is_blank(json_at(spec, PATH_PLATFORMS)) || facts.not_asked)
        return false;
    json_auto_t *platforms = node_platforms(planner, json_at(spec, PATH_CONSTRAINTS));
    if (json_array_size(platforms) < 2)
        return false;

    g_autofree char *nodes = json_join(platforms, ", ");
    const char *failure =
        facts.digest ? facts.platforms_error ?: "the engine names none" : facts.error;
    /* Whoever turns the look-up off has chosen to do without it. */
    bool refused = failure && !planner->plan->options.force;
    planner_problem(planner, refused ? SEVERITY_ERROR : SEVERITY_WARNING,
                    DIAGNOSIS(PROBLEM_IMAGE_UNCHECKED,
                              refused ? REMEDY_PLATFORM_OR_FORCE : REMEDY_PLATFORM_OR_ANY_NODE),
                    wanted, PATH_IMAGE,
                    "cannot tell which CPUs the new image %s is for (%s), and the nodes are %s",
                    planner_image(planner, wanted), failure ?: "the registry is not asked", nodes);
    return true;
}

static void check_lookup(Planner *planner, const Wanted *wanted, const json_t *spec)
{
    const ImageFacts facts = planner_image_facts(planner, wanted);
    const json_t *live = snapshot_find(planner->snapshot, KIND_SERVICE, wanted_name(wanted));
    const char *image = planner_image(planner, wanted);
    bool unchanged = json_same(json_at(live, "Spec." PATH_IMAGE), json_at(spec, PATH_IMAGE));

    const char *effect =
        unchanged ? "it is left as it is" : "it is not pinned, and its CPUs are not checked";

    if (facts.missing && !unchanged)
        planner_problem(planner, SEVERITY_ERROR,
                        DIAGNOSIS(PROBLEM_IMAGE_MISSING, REMEDY_NEVER_RESOLVE), wanted, PATH_IMAGE,
                        "the registry has no image %s; check the tag and push it", image);
    else if (report_unknown_cpus(planner, wanted, live, spec))
        return;
    else if (facts.not_asked)
        planner_problem(planner, SEVERITY_WARNING,
                        DIAGNOSIS(PROBLEM_IMAGE_UNCHECKED, REMEDY_ADD_IMAGE_TO_SNAPSHOT, effect),
                        wanted, PATH_IMAGE, "cannot look up %s", image);
    else if (facts.error)
        planner_problem(planner, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_IMAGE_UNCHECKED), wanted,
                        PATH_IMAGE, "cannot look up %s (%s), so %s", image, facts.error, effect);
    else if (facts.digest && json_is_blank(json_at(spec, PATH_PLATFORMS)))
        planner_problem(planner, SEVERITY_WARNING,
                        DIAGNOSIS(PROBLEM_IMAGE_UNCHECKED, REMEDY_GIVE_PLATFORM), wanted,
                        PATH_IMAGE, "cannot tell which CPUs %s is for (%s), so any node may get it",
                        image, facts.platforms_error ?: "the engine names none");
}

static bool offers_declared(const json_t *offered, const Wanted *wanted)
{
    return !wanted->platform || json_is_blank(offered) ||
           platforms_satisfy(offered, json_text(wanted->platform, ""));
}

void plan_check_image(Planner *planner, const Wanted *wanted, const json_t *spec)
{
    check_lookup(planner, wanted, spec);

    Change *change = planner_find(planner, KIND_SERVICE, wanted_name(wanted));
    if (change)
        note_respellings(planner, change);
    Severity severity = change ? placement_severity(planner->plan) : SEVERITY_WARNING;
    const json_t *offered = planner_image_facts(planner, wanted).platforms;
    g_autofree char *listed = json_join(offered, ", ");
    if (!offers_declared(offered, wanted)) {
        planner_problem(planner, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_UNPLACEABLE), wanted, PATH_IMAGE,
                        "the platform is %s, but the image has only %s",
                        json_text(wanted->platform, ""), listed);
        return;
    }

    JSON_EACH (node, planner->snapshot->nodes)
        if (platforms_admit_node(json_at(spec, PATH_PLATFORMS), node))
            return;
    json_auto_t *distinct = node_platforms(planner, NULL);
    g_autofree char *nodes = json_join(distinct, ", ");
    if (service_is_global(spec) || service_task_count(spec, NULL) > 0 || job_is_stored(spec))
        planner_problem(planner, severity,
                        DIAGNOSIS(PROBLEM_UNPLACEABLE,
                                  severity == SEVERITY_ERROR ? REMEDY_BUILD_OR_FORCE : REMEDY_NONE),
                        wanted, PATH_IMAGE,
                        "no node has a CPU that can run it: it is for %s, and the nodes are %s",
                        wanted->platform ? json_text(wanted->platform, "")
                        : *listed        ? listed
                                         : "the platforms that it had before",
                        nodes);
}

static json_t *tasks_on_wrong_cpu(const Planner *planner, const json_t *live, const json_t *spec)
{
    json_t *tasks = json_array();
    JSON_EACH (task, snapshot_tasks(planner->snapshot, live)) {
        const json_t *node = snapshot_node(planner->snapshot, json_text(task, "NodeID"));
        /* A global service's pending task waits for ever by the platforms that it was made with. */
        const json_t *platforms = task_is_placed(task) ? json_at(spec, PATH_PLATFORMS)
                                                       : json_at(task, "Spec.Placement.Platforms");
        if (node && task_is_wanted(task) && !platforms_admit_node(platforms, node) &&
            !task_is_outdated(task, spec, node))
            json_array_append(tasks, task);
    }
    return tasks;
}

int64_t plan_count_on_wrong_cpu(const Planner *planner, const json_t *live, const json_t *spec)
{
    json_auto_t *tasks = tasks_on_wrong_cpu(planner, live, spec);
    return (int64_t)json_array_size(tasks);
}

json_t *plan_spec_without_pending(const Planner *planner, const json_t *live, const json_t *spec)
{
    json_auto_t *tasks = tasks_on_wrong_cpu(planner, live, spec);
    json_auto_t *interim = json_deep_copy(spec);
    JSON_EACH (task, tasks) {
        if (task_is_placed(task))
            return NULL;
        json_array_append_new(
            json_ensure_array(json_at(interim, "TaskTemplate.Placement"), "Constraints"),
            json_sprintf("node.id!=%s", json_text(task, "NodeID")));
    }
    return json_incref(interim);
}
