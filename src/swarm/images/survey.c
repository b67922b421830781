/* Which services run a built image, and on which CPUs and nodes they need it. */
#include "swarm/images/internal.h"

#include "base/text.h"
#include "swarm/plan/history/history.h"
#include "swarm/spec/constraint.h"
#include "swarm/spec/platform_list.h"

static void service_free(void *data)
{
    BuiltService *service = data;
    g_free(service->name);
    json_decref(service->bases);
    g_free(service);
}

/* By service, the image and the inputs that the stack's newest record has. */
static const json_t *read_record(const Builds *builds, const PlanInput *input)
{
    g_autoptr(Diagnostics) said_by_the_plan = diagnostics_new();
    g_autoptr(History) history =
        history_new(builds->cluster, input->desired->stack, said_by_the_plan);
    json_t *built = json_at(history_summary(history, each_item(history->revisions, 0)), "built");
    json_object_set(builds->records, input->desired->stack, built);
    return built;
}

static void add_service(const Builds *builds, const PlanInput *input, const Recipe *recipe,
                        const json_t *record, GPtrArray *services)
{
    EACH (const BuiltService, known, services)
        if (known->recipe == recipe)
            return;
    EACH (const Recipe, need, recipe->needs)
        add_service(builds, input, need, record, services);

    char *name = g_strconcat(input->desired->stack, "_", recipe->service, NULL);
    const BuiltService service = {input,
                                  recipe,
                                  name,
                                  desired_find(input->desired, KIND_SERVICE, name),
                                  snapshot_find(builds->cluster, KIND_SERVICE, name),
                                  json_object_get(record, name),
                                  json_object()};
    g_ptr_array_add(services, g_memdup2(&service, sizeof service));
}

/* Each after those that it needs. */
static GPtrArray *find_services(const Builds *builds, const GPtrArray *inputs)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(service_free);
    EACH (const PlanInput, input, inputs) {
        const json_t *record = input->desired->recipes ? read_record(builds, input) : NULL;
        GPtrArray *own = g_ptr_array_new();
        EACH (const Wanted, wanted, input->desired->objects[KIND_SERVICE])
            if (wanted->recipe)
                add_service(builds, input, wanted->recipe, record, own);
        g_ptr_array_extend_and_steal(all, own);
    }
    return all;
}

static void check_rebuilds(const Builds *builds, const GPtrArray *services, const PlanInput *first)
{
    for (char *const *name = builds->options.rebuild; name && *name; name++) {
        Guess guess = {.written = *name};
        bool known = false;
        EACH (const BuiltService, service, services) {
            known |=
                g_str_equal(*name, service->name) || g_str_equal(*name, service->recipe->service);
            guess_consider(&guess, service->recipe->service);
        }
        g_autofree char *hint = guess_hint(&guess);
        if (!known)
            diagnose_as(builds_problems(builds, first->desired->stack), SEVERITY_ERROR,
                        DIAGNOSIS(PROBLEM_NOT_FOUND), NOWHERE, NULL,
                        "this plan builds no service \"%s\" from source%s", *name, hint);
    }
}

/* Those that are up, and that the constraints allow. A drained one may come back at any time. */
static json_t *candidate_nodes(const Builds *builds, const json_t *spec)
{
    const json_t *nodes = builds->cluster->nodes;
    json_auto_t *constraints = constraints_for_nodes(json_at(spec, PATH_CONSTRAINTS), nodes);
    json_t *candidates = json_array();
    JSON_EACH (node, nodes)
        if (node_is_up(node) && constraints_admit(constraints, node))
            json_array_append(candidates, node);
    return candidates;
}

/* Returns the platforms, as keys, that those nodes take. */
static json_t *demand(BuiltImage *image, const json_t *nodes, const json_t *platforms)
{
    json_t *taken = json_object();
    JSON_EACH (node, nodes) {
        const char *platform = node_best_platform(node, platforms);
        if (!platform)
            continue;
        json_object_set(taken, platform, json_true());
        json_object_set_new(image->nodes, object_id(node), json_string(platform));
    }
    json_object_update(image->platforms, image->local ? taken : (json_t *)platforms);
    return taken;
}

/* As keys: those that the file names, or else those of the nodes. */
static json_t *wanted_platforms(const Recipe *recipe, const json_t *nodes)
{
    json_t *platforms = json_object();
    JSON_EACH (declared, recipe->platforms)
        json_object_set(platforms, json_string_value(declared), json_true());
    JSON_EACH (node, json_is_blank(recipe->platforms) ? nodes : NULL) {
        g_autofree char *platform = node_image_platform(node);
        if (platform && g_str_has_prefix(platform, "linux/"))
            json_object_set(platforms, platform, json_true());
    }
    return platforms;
}

static void demand_for_service(const Builds *builds, const BuiltService *service)
{
    BuiltImage *image = service->image;
    json_auto_t *entry = json_pack("{sssO}", "image", image->reference, "inputs", image->inputs);
    json_object_set(service->input->snapshot->built, service->name, entry);
    if (!service->wanted)
        return;

    json_auto_t *nodes = candidate_nodes(builds, service->wanted->spec);
    json_auto_t *platforms = wanted_platforms(service->recipe, nodes);
    json_auto_t *taken = demand(image, nodes, platforms);
    json_auto_t *offered = json_copy(image->local ? taken : platforms);

    /* It is no change if the last node with some CPU is down, or has left. */
    const json_t *before = service->earlier;
    bool runs_it = json_text_is(service->live, "Spec." PATH_IMAGE, image->reference);
    JSON_EACH (platform, runs_it && json_text_is(before, "image", image->reference)
                             ? json_at(before, "platforms")
                             : NULL) {
        json_object_set(image->running, json_text(platform, ""), json_true());
        if (json_is_blank(service->recipe->platforms))
            json_object_set(offered, json_text(platform, ""), json_true());
    }
    image->is_new |= !runs_it;
    json_put(entry, "platforms", json_sorted_keys(offered));
    if (json_is_blank(offered))
        image_problem(
            builds, image, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_UNPLACEABLE),
            "no node that is up can run it, so there is no CPU to build it for; change its "
            "constraints, or give it an image and build.platforms");
}

/* A node may have joined since the revision that is restored, and lack its images. */
static void demand_for_rollback(Builds *builds, const PlanInput *input, const Wanted *wanted)
{
    const char *reference = json_text(wanted->spec, PATH_IMAGE);
    BuiltImage *image = builds_image(builds, input, g_strdup(reference));
    image->reference = image->reference ?: g_strdup(reference);
    image->is_new |=
        !json_text_is(snapshot_find(builds->cluster, KIND_SERVICE, wanted_name(wanted)),
                      "Spec." PATH_IMAGE, reference);
    json_object_set(image->services, wanted_name(wanted), json_true());

    json_auto_t *nodes = candidate_nodes(builds, wanted->spec);
    json_auto_t *platforms = json_object();
    JSON_EACH (node, nodes) {
        g_autofree char *platform = node_image_platform(node);
        if (platform && platforms_admit_node(json_at(wanted->spec, PATH_PLATFORMS), node))
            json_object_set(platforms, platform, json_true());
    }
    json_decref(demand(image, nodes, platforms));
}

static void forget_survey(Builds *builds)
{
    g_hash_table_remove_all(builds->by_stem);
    g_ptr_array_set_size(builds->images, 0);
    g_ptr_array_set_size(builds->all_builds, 0);
    g_hash_table_remove_all(builds->problems);
    json_object_clear(builds->records);
    json_replace(&builds->held, NULL);
    builds->pending = false;
}

void builds_survey(Builds *builds, const Snapshot *cluster, const GPtrArray *inputs)
{
    forget_survey(builds);
    builds->cluster = cluster;
    g_autoptr(GPtrArray) services = find_services(builds, inputs);
    if (inputs->len)
        check_rebuilds(builds, services, inputs->pdata[0]);
    builds_name_images(builds, services);
    EACH (const BuiltService, service, services)
        demand_for_service(builds, service);

    EACH (const PlanInput, input, inputs)
        EACH (const Wanted, wanted,
              input->options.touch ? NULL : input->desired->objects[KIND_SERVICE])
            if (wanted->exact && built_image_is_local(json_text(wanted->spec, PATH_IMAGE)))
                demand_for_rollback(builds, input, wanted);
    builds_find_work(builds);
}
