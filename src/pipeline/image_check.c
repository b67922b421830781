#include "pipeline/image_check.h"

#include "base/each.h"
#include "base/threads.h"
#include "image/credentials.h"
#include "image/platform.h"
#include "image/registry.h"
#include "image/registry_cache.h"

enum { PARALLEL_LOOKUPS = 16 };

typedef struct {
    Image *image;
    char *auth; /* from a pipeline's image_pull_secrets */
    json_t *platforms;
    GError *error;
    bool reported;
} Lookup;

struct ImageCheck {
    const PipelineFile *file;
    int64_t timeout;
    const Cancel *cancel;
    DockerSettings *settings; /* NULL if they cannot be read */
    GHashTable *lookups;      /* by reference */
    Threads *pool;
};

static void lookup_free(Lookup *lookup)
{
    image_free(lookup->image);
    g_free(lookup->auth);
    json_decref(lookup->platforms);
    g_clear_error(&lookup->error);
    g_free(lookup);
}

static json_t *ask(const ImageCheck *check, const Image *image, const RegistryAccess *access,
                   GError **error)
{
    g_autofree char *cache = registry_cache_directory(check->settings);
    g_autofree char *digest = NULL;
    return registry_look_up(image, access, cache, &digest, error);
}

/*
 * Only the nodes know which registries they use without TLS. So a registry that TLS cannot reach is
 * asked over plain HTTP, without credentials. A false answer could block a run, but cannot change
 * what runs.
 */
static void look_up(void *item, void *data)
{
    Lookup *lookup = item;
    const ImageCheck *check = data;
    if (!lookup->auth && check->settings)
        credentials_for_image(check->settings, lookup->image, &lookup->auth, NULL);
    RegistryAccess access = {lookup->auth, false, REGISTRY_CERTIFICATES, check->timeout,
                             check->cancel};
    lookup->platforms = ask(check, lookup->image, &access, &lookup->error);
    if (!g_error_matches(lookup->error, BERTH_ERROR, ERROR_UNREACHABLE))
        return;

    access.auth = NULL;
    access.insecure = true;
    g_autoptr(GError) error = NULL;
    lookup->platforms = ask(check, lookup->image, &access, &error);
    if (g_error_matches(error, BERTH_ERROR, ERROR_NOT_FOUND)) {
        g_error_free(lookup->error);
        lookup->error = g_steal_pointer(&error);
    } else if (g_error_matches(error, BERTH_ERROR, ERROR_REFUSED)) {
        g_prefix_error(&lookup->error, "berth logs in only over verified TLS, and ");
    }
}

static bool is_pulled(const PipelineStep *step)
{
    return !json_text_is(step->spec, "pull", "never");
}

static void start_lookups(const ImageCheck *check, const Pipeline *pipeline, const Secrets *secrets)
{
    json_auto_t *logins = secrets_registry_logins(secrets, pipeline);
    EACH (const PipelineStep, step, pipeline->steps) {
        const char *reference = json_text(step->spec, "image");
        if (!is_pulled(step) || g_hash_table_contains(check->lookups, reference))
            continue;
        Lookup *lookup = g_new0(Lookup, 1);
        g_hash_table_insert(check->lookups, (char *)reference, lookup);
        lookup->image = image_parse(reference, &lookup->error);
        if (lookup->image && logins)
            credentials_find(&(DockerSettings){.config = logins}, lookup->image->registry,
                             &lookup->auth, NULL);
        if (lookup->image)
            threads_add(check->pool, lookup);
    }
}

ImageCheck *image_check_start(const PipelineFile *file, const Secrets *secrets,
                              char *const *environment, int64_t timeout, const Cancel *cancel)
{
    ImageCheck *check = g_new(ImageCheck, 1);
    *check = (ImageCheck){
        file,
        timeout,
        cancel,
        docker_settings_load(environment, NULL),
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)lookup_free),
        threads_start(look_up, check, PARALLEL_LOOKUPS),
    };
    EACH (const Pipeline, pipeline, file->pipelines)
        start_lookups(check, pipeline, secrets);
    return check;
}

static void check_step(const ImageCheck *check, const Pipeline *pipeline, const PipelineStep *step,
                       Diagnostics *diagnostics)
{
    const char *reference = json_text(step->spec, "image");
    Lookup *lookup = g_hash_table_lookup(check->lookups, reference);
    Position position = origins_find(check->file->origins, step->spec, "image");
    if (!lookup->platforms) {
        /*
         * An image that the registry lacks may be on the nodes, or be pushed by an earlier
         * pipeline.
         */
        if (!lookup->reported && !cancel_requested(check->cancel))
            diagnose_warning(diagnostics, position, "cannot tell which platforms %s has: %s",
                             reference, lookup->error->message);
        lookup->reported = true;
        return;
    }
    JSON_EACH (platform, lookup->platforms)
        if (platform_satisfies(json_text(platform, ""), pipeline->platform))
            return;
    g_autofree char *offered = json_join(lookup->platforms, ", ");
    diagnose(diagnostics, SEVERITY_ERROR, position, pipeline->name,
             "the step %s cannot run on %s: its image %s has only %s", step->name,
             pipeline->platform, reference, offered);
}

void image_check_finish(ImageCheck *check, Diagnostics *diagnostics)
{
    threads_finish(check->pool);
    EACH (const Pipeline, pipeline, check->file->pipelines)
        EACH (const PipelineStep, step, pipeline->steps)
            if (is_pulled(step))
                check_step(check, pipeline, step, diagnostics);
    g_hash_table_unref(check->lookups);
    docker_settings_free(check->settings);
    g_free(check);
}
