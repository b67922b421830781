#include "docker/image_lookup.h"

#include "image/credentials.h"
#include "image/registry.h"

static char *cache_directory(const DockerSettings *settings)
{
    const char *cache = docker_settings_getenv(settings, "XDG_CACHE_HOME");
    const char *home = docker_settings_getenv(settings, "HOME");
    if (!cache && !home)
        return NULL;
    return g_build_filename(cache ?: home, cache ? "" : ".cache", "berth", "platforms", NULL);
}

static void on_info(const EngineReply *reply, void *config)
{
    json_object_update(config, json_at(reply->json, "RegistryConfig"));
}

/* `config` is what the engine says about registries. It is asked for when it is first needed. */
static json_t *ask_registry(Engine *engine, const Image *image, const json_t *auths, json_t *config,
                            GError **error)
{
    if (json_is_blank(config)) {
        engine_send(engine, &(EngineRequest){.path = "/info"}, on_info, config);
        engine_run(engine);
    }
    const RegistryAccess access = {
        credentials_choose(auths, image), registry_is_insecure(config, image->registry),
        REGISTRY_CERTIFICATES, engine_timeout(engine), engine_cancel(engine)};
    return registry_platforms(image, &access, error);
}

json_t *image_find_platforms(const PlatformLookup *lookup, const char *reference,
                             const char *digest, GError **error)
{
    g_autofree char *cache = cache_directory(settings);
    json_auto_t *config = json_object();
    JSON_EACH_MEMBER (reference, facts, snapshot->images) {
        const char *digest = json_text(facts, "Digest");
        if (!*digest || !json_is_blank(json_at(facts, "Platforms")) ||
            json_at(facts, "PlatformsError"))
            continue;
        g_autoptr(GError) error = NULL;
        json_t *platforms = registry_cache_find(cache, digest);
        if (!platforms) {
            g_autofree char *pinned = image_pin(reference, digest);
            g_autoptr(Image) image = image_parse(pinned, &error);
            platforms = image ? ask_registry(engine, image, auths, config, &error) : NULL;
            if (platforms)
                registry_cache_store(cache, digest, platforms);
        }
        g_autofree char *cause = platforms ? NULL : g_utf8_make_valid(error->message, -1);
        json_put(facts, platforms ? "Platforms" : "PlatformsError",
                 platforms ?: json_string(cause));
    }
}
