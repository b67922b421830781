#include "swarm/images/internal.h"

static void built_image_free(void *data)
{
    BuiltImage *image = data;
    g_free(image->stem);
    g_free(image->reference);
    g_ptr_array_unref(image->needs);
    g_ptr_array_unref(image->builds);
    json_t *values[] = {image->inputs,    image->services, image->tags,
                        image->platforms, image->nodes,    image->running,
                        image->builders,  image->copies,   image->parts};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        json_decref(values[i]);
    g_free(image);
}

static void build_free(void *data)
{
    Build *build = data;
    g_free((char *)build->platform);
    g_free((char *)build->title);
    json_decref(build->names);
    json_decref(build->needed);
    g_ptr_array_unref(build->after);
    g_free(build);
}

Builds *builds_new(Engine *manager, const DockerSettings *settings, ImageFinder *finder,
                   const BuildOptions *options, ResolveImage policy)
{
    Builds *builds = g_new(Builds, 1);
    *builds = (Builds){
        manager,
        settings,
        finder,
        *options,
        policy,
        manager ? node_engines_new(manager, settings, options->cluster_file) : NULL,
        .generations = json_object(),
        .published = json_object(),
        .pulled = json_object(),
        .done = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                      (GDestroyNotify)g_ptr_array_unref),
        .images = g_ptr_array_new_with_free_func(built_image_free),
        .by_stem = g_hash_table_new(g_str_hash, g_str_equal),
        .all_builds = g_ptr_array_new_with_free_func(build_free),
        .records = json_object(),
        .problems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                          (GDestroyNotify)diagnostics_free),
    };
    return builds;
}

void builds_free(Builds *builds)
{
    if (!builds)
        return;
    g_ptr_array_unref(builds->images);
    g_hash_table_unref(builds->by_stem);
    g_ptr_array_unref(builds->all_builds);
    g_hash_table_unref(builds->done);
    g_hash_table_unref(builds->problems);
    json_decref(builds->generations);
    json_decref(builds->published);
    json_decref(builds->pulled);
    json_decref(builds->held);
    json_decref(builds->records);
    node_engines_free(builds->engines);
    g_free(builds);
}

BuiltImage *builds_image(Builds *builds, const PlanInput *input, char *stem)
{
    BuiltImage *image = g_hash_table_lookup(builds->by_stem, stem);
    if (image) {
        g_free(stem);
        return image;
    }
    image = g_new(BuiltImage, 1);
    *image = (BuiltImage){
        stem,
        .generation = 1,
        .local = built_image_is_local(stem),
        .desired = input->desired,
        .bases = input->snapshot->images,
        .force = input->options.force,
        .needs = g_ptr_array_new(),
        .services = json_object(),
        .tags = json_object(),
        .platforms = json_object(),
        .nodes = json_object(),
        .running = json_object(),
        .builds = g_ptr_array_new(),
        .builders = json_object(),
        .copies = json_array(),
    };
    g_ptr_array_add(builds->images, image);
    g_hash_table_insert(builds->by_stem, stem, image);
    return image;
}

const char *image_first_service(const BuiltImage *image)
{
    return json_object_iter_key(json_object_iter(image->services));
}

Diagnostics *builds_problems(const Builds *builds, const char *stack)
{
    if (!g_hash_table_contains(builds->problems, stack))
        g_hash_table_insert(builds->problems, g_strdup(stack), diagnostics_new());
    return g_hash_table_lookup(builds->problems, stack);
}

void builds_report(const Builds *builds, const char *verb, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (builds->options.did)
        builds->options.did(verb, what, builds->options.observer.data);
}

bool builds_are_pending(const Builds *builds)
{
    return builds->pending;
}
