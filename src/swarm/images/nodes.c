/* The nodes' part in builds: their CPUs, the local images that they hold, and which one builds. */
#include "swarm/images/internal.h"

#include "swarm/apply/read_cluster.h"
#include "swarm/spec/platform_list.h"

#define LABEL_BUILDER "berth.builder"

char *node_image_platform(const json_t *node)
{
    g_autofree char *reported = platform_of_node(node);
    return platform_parse(reported, NULL);
}

bool node_runs(const json_t *node, const char *platform)
{
    json_auto_t *named = json_pack("[s]", platform);
    json_auto_t *list = platforms_for_swarm(named);
    return platforms_admit_node(list, node);
}

const char *node_best_platform(const json_t *node, const json_t *platforms)
{
    g_autofree char *own = node_image_platform(node);
    const char *best = NULL;
    JSON_EACH_MEMBER (platform, value, platforms)
        if (g_strcmp0(platform, own) == 0 || (!best && node_runs(node, platform)))
            best = platform;
    return best;
}

typedef struct {
    json_t *held;
    const json_t *node;
} Listing;

static void on_images(const EngineReply *reply, void *data)
{
    g_autofree Listing *listing = data;
    json_t *held =
        reply->error ? NULL : json_ensure_object(listing->held, object_id(listing->node));
    JSON_EACH (image, held ? reply->json : NULL)
        JSON_EACH (tag, json_at(image, "RepoTags"))
            if (built_image_is_local(json_text(tag, "")))
                json_object_set(held, json_string_value(tag), json_true());
}

static json_t *nodes_that_are_up(const Builds *builds)
{
    json_t *nodes = json_array();
    JSON_EACH (node, builds->cluster->nodes)
        if (node_is_up(node))
            json_array_append(nodes, node);
    return nodes;
}

void builds_list_copies(Builds *builds)
{
    if (builds->held || !builds->manager)
        return;
    builds->held = json_object();
    json_auto_t *nodes = nodes_that_are_up(builds);
    node_engines_connect(builds->engines, nodes);

    g_autofree char *path = engine_filtered_path("images/json", "reference", LOCAL_REGISTRY "/*");
    g_autoptr(GPtrArray) asked = g_ptr_array_new();
    JSON_EACH (node, nodes) {
        Engine *engine = node_engine(builds->engines, node, NULL);
        if (!engine)
            continue;
        const Listing listing = {builds->held, node};
        engine_send(engine, &(EngineRequest){.path = path}, on_images,
                    g_memdup2(&listing, sizeof listing));
        g_ptr_array_add(asked, engine);
    }
    EACH (Engine, engine, asked)
        engine_run(engine);
}

bool node_holds(const Builds *builds, const json_t *node, const char *reference)
{
    return json_object_get(json_object_get(builds->held, object_id(node)), reference) != NULL;
}

static bool has_label(const json_t *node, const char *value)
{
    return g_str_equal(object_label(node, LABEL_BUILDER), value);
}

/* By name, so that the same node builds each time, and its cache is of use. */
static int by_preference(const void *a, const void *b)
{
    const json_t *left = *(const json_t *const *)a, *right = *(const json_t *const *)b;
    return node_takes_tasks(right) - node_takes_tasks(left)
               ?: strcmp(node_title(left), node_title(right));
}

/* Those with the label, if any that qualifies has it. `platform` may be NULL, for any CPU. */
static GPtrArray *find_builders(const Builds *builds, const BuiltImage *image, const char *platform)
{
    g_autoptr(GPtrArray) labelled = g_ptr_array_new(), all = g_ptr_array_new();
    JSON_EACH (node, builds->cluster->nodes) {
        /* A node holds one platform of a local image, which must be the one that it would run. */
        bool native =
            !platform ||
            (image->local ? g_strcmp0(node_best_platform(node, image->platforms), platform) == 0
                          : node_runs(node, platform));
        if (!native || !node_is_up(node) || has_label(node, "false"))
            continue;
        g_ptr_array_add(all, node);
        if (has_label(node, "true"))
            g_ptr_array_add(labelled, node);
    }
    GPtrArray *builders = g_ptr_array_ref(labelled->len ? labelled : all);
    g_ptr_array_sort(builders, by_preference);
    return builders;
}

/* Adds a line to `reasons` for each that cannot be reached. */
static json_t *first_reachable(const Builds *builds, const GPtrArray *nodes, GString *reasons)
{
    EACH (json_t, node, nodes) {
        g_autoptr(GError) cause = NULL;
        if (!builds->manager || node_engine(builds->engines, node, &cause))
            return node;
        if (!strstr(reasons->str, cause->message))
            g_string_append_printf(reasons, "\n%s", cause->message);
    }
    return NULL;
}

json_t *builds_choose_node(const Builds *builds, const BuiltImage *image, const char *platform,
                           GError **error)
{
    g_autoptr(GString) reasons = g_string_new(NULL);
    g_autoptr(GPtrArray) native = find_builders(builds, image, platform);
    json_t *node = first_reachable(builds, native, reasons);
    bool emulates = builds->options.emulate && !image->local;
    if (!node && emulates) {
        g_autoptr(GPtrArray) any = find_builders(builds, image, NULL);
        node = first_reachable(builds, any, reasons);
    }
    if (!node)
        fail_as(
            error, ERROR_UNREACHABLE,
            DIAGNOSIS(PROBLEM_NO_BUILDER, emulates || image->local ? REMEDY_NONE : REMEDY_EMULATE),
            "no node can build it for %s%s%s", platform,
            reasons->len ? ":"
                         : ", as none of that CPU is up, or each is labelled " LABEL_BUILDER
                           "=false",
            reasons->str);
    return node;
}
