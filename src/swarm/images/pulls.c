/* Has the nodes pull images ahead of a deploy, so that no task waits for one. */
#include "swarm/images/internal.h"

#include "base/threads.h"
#include "docker/pull.h"
#include "swarm/plan/pulls.h"

enum { PARALLEL_NODES = 32 };

/* One node's pulls, which it makes in turn. */
typedef struct {
    const json_t *node;
    Engine *engine;
    json_t *logins; /* by reference; null for none */
    json_t *pulled; /* the references that it lacked */
    GError *error;
} NodePulls;

static void node_pulls_free(void *data)
{
    NodePulls *pulls = data;
    json_decref(pulls->logins);
    json_decref(pulls->pulled);
    g_clear_error(&pulls->error);
    g_free(pulls);
}

/* By node ID: {"node", "images"}, with the references as keys. */
json_t *builds_find_pulls(const Builds *builds, const GPtrArray *plans)
{
    json_t *pulls = json_object();
    EACH (const Plan, plan, plans)
        EACH (const Change, change, plan->options.pull_first ? plan->changes : NULL) {
            const char *reference = json_text(change->spec, PATH_IMAGE);
            json_auto_t *nodes = pulls_nodes(plan, change);
            JSON_EACH (node, nodes) {
                if (json_object_get(json_object_get(builds->pulled, object_id(node)), reference))
                    continue;
                json_t *entry = json_ensure_object(pulls, object_id(node));
                json_object_set(entry, "node", node);
                json_object_set(json_ensure_object(entry, "images"), reference, json_true());
            }
        }
    return pulls;
}

/* As Swarm does: a digest that is there is not pulled, and a tag that is there need not be. */
static void pull_on_node(void *item, void *timeout)
{
    NodePulls *pulls = item;
    JSON_EACH_MEMBER (reference, login, pulls->logins) {
        g_autofree char *path = engine_path("images", reference, "/json");
        json_auto_t *held = engine_call(pulls->engine, &(EngineRequest){.path = path}, NULL);
        if (held && strchr(reference, '@'))
            continue;
        const Pull pull = {reference, .registry_auth = json_string_value(login),
                           .timeout = *(const int64_t *)timeout};
        if (!engine_pull(pulls->engine, &pull, held ? NULL : &pulls->error) && !held)
            return;
        if (!held)
            json_array_append_new(pulls->pulled, json_string(reference));
    }
}

static NodePulls *node_pulls_new(const Builds *builds, const json_t *entry)
{
    NodePulls *pulls = g_new(NodePulls, 1);
    *pulls = (NodePulls){json_at(entry, "node"), .logins = json_object(), .pulled = json_array()};
    pulls->engine = node_engine(builds->engines, pulls->node, &pulls->error);
    JSON_EACH_MEMBER (reference, value, json_at(entry, "images"))
        json_object_set_new(pulls->logins, reference,
                            json_string(image_finder_auth(builds->finder, reference))
                                ?: json_null());
    return pulls;
}

static bool report_pulls(const Builds *builds, const NodePulls *pulls, Diagnostics *failures)
{
    JSON_EACH (item, pulls->pulled) {
        const char *reference = json_string_value(item);
        builds_report(builds, "pulled", "image %.*s on %s", (int)strcspn(reference, "@"), reference,
                      node_title(pulls->node));
    }
    if (pulls->error)
        diagnose_as(failures, SEVERITY_ERROR, error_diagnosis(pulls->error), NOWHERE,
                    node_title(pulls->node), "%s", pulls->error->message);
    else
        json_object_update(json_ensure_object(builds->pulled, object_id(pulls->node)),
                           pulls->logins);
    return !pulls->error;
}

bool builds_pull(Builds *builds, const json_t *pulls, int64_t timeout, Diagnostics *failures)
{
    json_auto_t *nodes = json_array();
    JSON_EACH_MEMBER (id, entry, pulls)
        json_array_append(nodes, json_at(entry, "node"));
    node_engines_connect(builds->engines, nodes);

    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(node_pulls_free);
    JSON_EACH_MEMBER (id, entry, pulls)
        g_ptr_array_add(all, node_pulls_new(builds, entry));
    Threads *threads = threads_start(pull_on_node, &timeout, PARALLEL_NODES);
    EACH (NodePulls, of_node, all)
        if (of_node->engine)
            threads_add(threads, of_node);
    threads_finish(threads);

    bool complete = true;
    EACH (const NodePulls, of_node, all)
        complete &= report_pulls(builds, of_node, failures);
    return complete;
}
