/* What a plan says about images. */
#include "swarm/images/internal.h"

#include "base/text.h"
#include "swarm/spec/platform_list.h"

static char *why_built(const BuiltImage *image)
{
    if (image->forced)
        return g_strdup("built afresh, as asked");
    if (!image->earlier_inputs)
        return g_strdup("not built yet");
    if (!json_same(image->earlier_inputs, image->inputs))
        return inputs_difference(image->earlier_inputs, image->inputs);
    if (!built_image_generation(image->stem, image->earlier_reference))
        return g_strdup("not built under this name yet");
    JSON_EACH_MEMBER (platform, node, image->builders)
        if (!json_is_blank(image->running) && !json_object_get(image->running, platform))
            return g_strdup("one more CPU needs it");
    return g_strdup(image->local ? "no node has it any more" : "the registry no longer has it");
}

ImageChange *image_change_of(const BuiltImage *image)
{
    if (!image->builds->len && !image->parts && json_is_blank(image->copies))
        return NULL;
    ImageChange *change =
        image_change_new(image->reference, image->builds->len ? ACTION_CREATE : ACTION_UPDATE);
    json_auto_t *services = json_sorted_keys(image->services);
    g_autofree char *users = json_join(services, ", ");
    g_autofree char *why = image->builds->len ? why_built(image) : NULL;
    json_array_append_new(change->notes, json_sprintf("for %s", users));
    json_array_append_new(change->notes, json_string(why));

    json_auto_t *platforms = json_sorted_keys(image->builders);
    JSON_EACH (item, platforms) {
        const char *platform = json_string_value(item);
        const json_t *node = json_object_get(image->builders, platform);
        json_object_set_new(change->builds, platform,
                            json_sprintf("on %s%s", node_title(node),
                                         node_runs(node, platform) ? "" : ", by emulation"));
    }
    JSON_EACH (copy, image->copies)
        json_object_set_new(change->copies, node_title(json_at(copy, "to")),
                            json_sprintf("from %s", node_title(json_at(copy, "from"))));
    json_object_update(change->tags, image->parts || image->builds->len ? image->tags : NULL);
    return change;
}

/* By name, the nodes that have each of a stack's local images that the plan no longer needs. */
static json_t *find_unneeded(Builds *builds, const Plan *plan)
{
    json_t *unneeded = json_object();
    if (!plan->kept_images)
        return unneeded;
    builds_list_copies(builds);
    JSON_EACH (node, builds->cluster->nodes)
        JSON_EACH_MEMBER (name, value, json_object_get(builds->held, object_id(node)))
            if (built_image_is_of(name, plan->desired->stack) &&
                !json_object_get(plan->kept_images, name))
                json_array_append(json_ensure_array(unneeded, name), node);
    return unneeded;
}

static void describe_removals(Builds *builds, const Plan *plan)
{
    json_auto_t *unneeded = find_unneeded(builds, plan);
    json_auto_t *names = json_sorted_keys(unneeded);
    JSON_EACH (name, names) {
        ImageChange *change = image_change_new(json_string_value(name), ACTION_REMOVE);
        if (!plan->options.destroy)
            json_array_append_new(change->notes, json_string("no service or revision uses it"));
        g_ptr_array_add(plan->images, change);
    }
}

void builds_describe(Builds *builds, Plan *plan)
{
    const char *stack = plan->desired->stack;
    EACH (ImageChange, change, (GPtrArray *)g_hash_table_lookup(builds->done, stack))
        g_ptr_array_add(plan->images, image_change_ref(change));
    EACH (const BuiltImage, image, builds->images) {
        ImageChange *change = image->desired == plan->desired ? image_change_of(image) : NULL;
        if (change)
            g_ptr_array_add(plan->images, change);
    }
    describe_removals(builds, plan);
    diagnostics_add_all(plan->problems, builds_problems(builds, stack));
    diagnostics_sort(plan->problems);
}

void builds_clean_up(Builds *builds, const Plan *plan, Diagnostics *warnings)
{
    json_auto_t *unneeded = find_unneeded(builds, plan);
    JSON_EACH_MEMBER (name, nodes, unneeded) {
        g_autofree char *path = engine_path("images", name, "?force=1");
        bool stays = false;
        JSON_EACH (node, nodes) {
            /* Forced, or the containers of old tasks would keep it. One that runs still does. */
            g_autoptr(GError) error = NULL;
            json_decref(engine_call(node_engine(builds->engines, node, NULL),
                                    &(EngineRequest){"DELETE", path}, &error));
            if (!error || error->code == ERROR_NOT_FOUND)
                continue;
            stays = true;
            diagnose_as(warnings, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_IN_USE), NOWHERE, name,
                        "this image stays on %s: %s", node_title(node), error->message);
        }
        if (!stays)
            builds_report(builds, "removed", "image %s", name);
    }
}
