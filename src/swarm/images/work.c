/* What is missing of each image: builds, copies, and an index. */
#include "swarm/images/internal.h"

#include "image/platform.h"
#include "swarm/spec/platform_list.h"

static void check_bases(const Builds *builds, const BuiltImage *image, const char *platform)
{
    JSON_EACH (item, image->recipe->run_bases) {
        const char *base = json_string_value(item);
        const json_t *platforms = json_at(json_object_get(image->bases, base), "Platforms");
        g_autofree char *listed = json_join(platforms, ", ");
        if (*listed && !platforms_satisfy(platforms, platform))
            image_problem(
                builds, image, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_UNPLACEABLE),
                "it cannot be built for %s, as its base image %s is only for %s; choose "
                "another base, or keep it off that CPU with build.platforms or a constraint",
                platform, base, listed);
    }
}

/* Services with the same inputs share a build, even if their images have different names. */
static Build *find_build(const Builds *builds, const BuiltImage *image, const char *platform,
                         const Engine *engine)
{
    EACH (Build, build, builds->all_builds)
        if (build->push == !image->local && build->no_cache == image->forced &&
            build->engine == engine && g_str_equal(build->platform, platform) &&
            json_same(build->inputs, image->inputs))
            return build;
    return NULL;
}

static void add_build(Builds *builds, BuiltImage *image, const char *platform, const char *name)
{
    check_bases(builds, image, platform);
    g_autoptr(GError) error = NULL;
    json_t *node = builds_choose_node(builds, image, platform, &error);
    if (!node) {
        image_problem(builds, image, SEVERITY_ERROR, error_diagnosis(error), "%s", error->message);
        return;
    }
    Engine *engine = builds->manager ? node_engine(builds->engines, node, NULL) : NULL;
    Build *build = find_build(builds, image, platform, engine);
    if (!build) {
        const char *service = image_first_service(image);
        build = g_new(Build, 1);
        *build = (Build){.recipe = image->recipe,
                         .inputs = image->inputs,
                         .platform = g_strdup(platform),
                         .engine = engine,
                         .title = g_strjoin(" ", service, platform, NULL),
                         .stack = g_intern_string(image->desired->stack),
                         .names = json_array(),
                         .push = !image->local,
                         .no_cache = image->forced,
                         .needed = json_object(),
                         .after = g_ptr_array_new()};
        g_ptr_array_add(builds->all_builds, build);
    }
    json_array_append_new(build->names, json_string(name));
    JSON_EACH_MEMBER (tag, value, image->local ? image->tags : NULL)
        json_array_append_new(build->names, json_string(tag));
    g_ptr_array_add(image->builds, build);
    json_object_set(image->builders, platform, node);

    EACH (const BuiltImage, need, image->needs) {
        json_object_set(need->platforms, platform, json_true());
        json_object_set_new(need->nodes, object_id(node), json_string(platform));
    }
}

static json_t *find_holder(const Builds *builds, const BuiltImage *image, const char *platform)
{
    JSON_EACH (node, builds->cluster->nodes)
        if (node_holds(builds, node, image->reference) &&
            g_strcmp0(node_best_platform(node, image->platforms), platform) == 0)
            return node;
    return NULL;
}

/* Tasks that go there would not start. That stops only a plan which brings them the image. */
static void report_unreachable(const Builds *builds, const BuiltImage *image, const json_t *node)
{
    g_autoptr(GError) cause = NULL;
    node_engine(builds->engines, node, &cause);
    bool stops = image->is_new && node_takes_tasks(node) && !image->force;
    image_problem(
        builds, image, stops ? SEVERITY_ERROR : SEVERITY_WARNING,
        DIAGNOSIS(PROBLEM_UNREACHABLE, stops ? REMEDY_FORCE_LOSS : REMEDY_NONE),
        "its image has no registry, and cannot be copied to %s, which may get its tasks:\n%s",
        node_title(node), cause ? cause->message : "its engine does not list its images");
}

static void supply_node(Builds *builds, BuiltImage *image, json_t *node, const char *platform)
{
    if (builds->manager ? node_holds(builds, node, image->reference)
                        : json_object_get(image->running, platform) || !image->recipe)
        return;
    if (builds->manager && !json_object_get(builds->held, object_id(node))) {
        report_unreachable(builds, image, node);
        return;
    }
    json_t *holder = find_holder(builds, image, platform);
    if (!holder && !image->recipe) {
        bool stops = image->is_new && !image->force;
        image_problem(builds, image, stops ? SEVERITY_ERROR : SEVERITY_WARNING,
                      DIAGNOSIS(PROBLEM_IMAGE_MISSING, stops ? REMEDY_FORCE_LOSS : REMEDY_NONE),
                      "no node has its image %s for %s any more; build it again from that "
                      "revision's source",
                      image->reference, platform);
        return;
    }
    if (!holder && !json_object_get(image->builders, platform))
        add_build(builds, image, platform, image->reference);
    json_t *source = holder ?: json_object_get(image->builders, platform);
    if (source && source != node)
        json_array_append_new(image->copies,
                              json_pack("{sOsOsb}", "from", source, "to", node, "fresh", !holder));
}

static void find_local_work(Builds *builds, BuiltImage *image)
{
    builds_list_copies(builds);
    JSON_EACH (node, builds->cluster->nodes) {
        const char *platform = json_string_value(json_object_get(image->nodes, object_id(node)));
        if (platform)
            supply_node(builds, image, node, platform);
    }
}

static bool covers(const json_t *offered, const json_t *wanted)
{
    JSON_EACH_MEMBER (platform, value, wanted)
        if (!platforms_satisfy(offered, platform))
            return false;
    return true;
}

/* A tag that names another image is left alone while nothing changes, as two environments may share
 * it. */
static bool has_tags_to_write(const Builds *builds, const BuiltImage *image, const json_t *index)
{
    JSON_EACH_MEMBER (tag, value, image->tags)
        builds_look_up(builds, tag);
    builds_await_look_ups(builds);
    JSON_EACH_MEMBER (tag, value, image->tags) {
        const json_t *facts = builds_look_up(builds, tag);
        bool differs = json_at(facts, "Digest") &&
                       !json_same(json_at(facts, "Digest"), json_at(index, "Digest"));
        if (json_flag(facts, "Missing") ||
            (differs && (image->is_new || builds->options.moves_tags)))
            return true;
    }
    return false;
}

/* Each part has a tag of its own, so a run that was stopped leaves those that it had built. */
static void find_parts(Builds *builds, BuiltImage *image, const json_t *present)
{
    json_auto_t *platforms = json_copy(image->platforms);
    JSON_EACH (platform, present)
        json_object_set(platforms, json_text(platform, ""), json_true());
    json_auto_t *sorted = json_sorted_keys(platforms);
    image->parts = json_object();
    JSON_EACH (platform, sorted) {
        g_autofree char *part = built_image_part(image->reference, json_string_value(platform));
        json_object_set_new(image->parts, json_string_value(platform), json_string(part));
        builds_look_up(builds, part);
    }
    builds_await_look_ups(builds);

    JSON_EACH (item, sorted) {
        const char *platform = json_string_value(item);
        const char *part = json_string_value(json_object_get(image->parts, platform));
        if (builds->manager ? json_at(builds_look_up(builds, part), "Digest") != NULL
                            : platforms_satisfy(present, platform))
            continue;
        if (json_object_get(image->platforms, platform))
            add_build(builds, image, platform, part);
        else
            json_object_del(image->parts, platform);
    }
}

static void find_registry_work(Builds *builds, BuiltImage *image)
{
    json_auto_t *running = json_sorted_keys(image->running);
    json_t *published = json_object_get(builds->published, image->reference);
    bool runs = covers(running, image->platforms);
    if (json_is_blank(image->platforms) || (published && covers(published, image->platforms)) ||
        (runs && image_is_trusted(builds, image)))
        return;
    if (!builds->manager) {
        find_parts(builds, image, running);
        return;
    }

    const json_t *index = builds_look_up(builds, image->reference);
    builds_await_look_ups(builds);
    /* Docker Hub and others deny a repository that the first push will make. */
    bool absent = json_flag(index, "Missing") ||
                  (json_flag(index, "Denied") && json_flag(index, "Credentials") && image->is_new);
    const char *failure =
        absent ? "" : json_text_or(index, "Error", json_text(index, "PlatformsError"));
    const json_t *present = published ?: json_at(index, "Platforms");
    if (*failure)
        image_problem(builds, image, runs ? SEVERITY_WARNING : SEVERITY_ERROR,
                      DIAGNOSIS(PROBLEM_IMAGE_UNCHECKED),
                      "cannot tell whether the registry has %s: %s", image->reference, failure);
    else if (!covers(present, image->platforms) || has_tags_to_write(builds, image, index))
        find_parts(builds, image, present);
}

static Build *build_for(const BuiltImage *image, const char *platform)
{
    EACH (Build, build, image->builds)
        if (g_str_equal(build->platform, platform))
            return build;
    return NULL;
}

static void link_needs(const BuiltImage *image, const Build *build)
{
    EACH (const BuiltImage, need, image->needs) {
        const Recipe *recipe = image->recipe->needs->pdata[need_index];
        /* A new index is written only after all builds, so until then the part stands for it. */
        json_t *part = json_object_get(need->parts, build->platform);
        json_object_set_new(build->needed, recipe->service,
                            json_incref(part) ?: json_string(need->reference));
        Build *earlier = build_for(need, build->platform);
        if (earlier)
            g_ptr_array_add(build->after, earlier);
    }
}

void builds_find_work(Builds *builds)
{
    /* Backwards, since a build adds to what is wanted of the images that it needs. */
    for (guint i = builds->images->len; i-- > 0;) {
        BuiltImage *image = builds->images->pdata[i];
        (image->local ? find_local_work : find_registry_work)(builds, image);
        builds->pending |= image->builds->len || image->parts || !json_is_blank(image->copies);
    }
    const BuiltImage *built = NULL;
    EACH (const BuiltImage, image, builds->images)
        EACH (const Build, build, image->builds) {
            link_needs(image, build);
            built = built ?: image;
        }

    /* A plan is often made on a machine that will not build, so it is only warned. */
    g_autoptr(GError) error = NULL;
    if (built && builds->manager &&
        !builds_check_tools(builds->all_builds, builds->settings, &error))
        image_problem(builds, built, builds->options.to_apply ? SEVERITY_ERROR : SEVERITY_WARNING,
                      error_diagnosis(error), "%s", error->message);
}
