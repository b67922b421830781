/* Finding images that the runtime already has. */
#include "serve/agent/runtime.h"

json_t *runtime_inspect_image(const Runtime *runtime, Engine *engine, const char *reference,
                              GError **error)
{
    /* Podman's Docker-compatible API leaves out an image's health check. */
    g_autofree char *path =
        engine_path(runtime->is_podman ? "libpod/images" : "images", reference, "/json");
    json_t *image = engine_call(engine, &(EngineRequest){.path = path}, error);
    json_t *check = json_at(image, "Healthcheck") ?: json_at(image, "HealthCheck");
    if (check)
        json_put(image, "Config.Healthcheck", json_incref(check));
    return image;
}

char *runtime_image_name(const Image *image, const char *digest)
{
    return g_strconcat(image->registry, "/", image->path, digest ? "@" : ":", digest ?: image->tag,
                       NULL);
}

json_t *runtime_find_tag(const Runtime *runtime, Engine *engine, const Image *image)
{
    g_autofree char *full = runtime_image_name(image, NULL);
    /* Podman's own client names a build "localhost/...", which only the short name finds. */
    g_autofree char *brief = image_format(image);
    return runtime_inspect_image(runtime, engine, full, NULL)
               ?: runtime_inspect_image(runtime, engine, brief, NULL);
}
