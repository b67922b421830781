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
    g_autofree char *cache = cache_directory(lookup->settings);
    json_t *platforms = registry_cache_find(cache, digest);
    if (platforms)
        return platforms;
    g_autofree char *pinned = image_pin(reference, digest);
    g_autoptr(Image) image = image_parse(pinned, error);
    if (image)
        platforms =
            ask_registry(lookup->engine, image, lookup->auths, lookup->registry_config, error);
    if (platforms)
        registry_cache_store(cache, digest, platforms);
    return platforms;
}
