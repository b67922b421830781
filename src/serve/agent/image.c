/* A task's image: pulled as Swarm would, and never run on a CPU that it is not for. */
#include "serve/agent/task_steps.h"

#include "docker/pull.h"
#include "image/reference.h"
#include "swarm/spec/platform_list.h"

json_t *work_inspect_image(const Work *work, const char *reference, GError **error)
{
    /* In Docker's dialect, Podman leaves out an image's health check. */
    g_autofree char *path =
        engine_path(work->runtime->is_podman ? "libpod/images" : "images", reference, "/json");
    json_t *image = engine_call(work->engine, &(EngineRequest){.path = path}, error);
    json_t *check = json_at(image, "Healthcheck") ?: json_at(image, "HealthCheck");
    if (check)
        json_put(image, "Config.Healthcheck", json_incref(check));
    return image;
}

/* A runtime pulls such an image without complaint, and may even run it, under emulation. */
static bool check_platform(const Work *work, const json_t *image, GError **error)
{
    json_auto_t *entry =
        json_pack("{ssssss}", "os", json_text(image, "Os"), "architecture",
                  json_text(image, "Architecture"), "variant", json_text(image, "Variant"));
    g_autofree char *platform = platform_of_image(entry);
    const char *cpu = json_text(work->order, "Context.Node.Platform.Architecture");
    /* Without its variant, an image for 32-bit ARM may be for the oldest. */
    bool any_arm = json_text_is(entry, "architecture", "arm") && json_text_is(entry, "variant", "");
    json_auto_t *platforms = json_pack("[s*]", any_arm ? "linux/arm/v5" : platform);
    json_auto_t *list = platforms_for_swarm(platforms);
    return platforms_admit(list, "linux", cpu) ||
           fail(error, ERROR_INVALID,
                "unsupported platform: the image is for %s/%s, and this machine is linux/%s",
                json_text(image, "Os"), json_text(image, "Architecture"), cpu);
}

json_t *work_get_image(const Work *work, GError **error)
{
    const char *written = json_text(work->spec, PATH_IMAGE);
    g_autoptr(Image) wanted = image_parse(written, error);
    if (!wanted)
        return NULL;
    g_autofree char *full =
        g_strconcat(wanted->registry, "/", wanted->path, wanted->digest ? "@" : ":",
                    wanted->digest ?: wanted->tag, NULL);

    /* A tag may have moved; but one that cannot be pulled may have been built here. */
    g_autoptr(GError) unpulled = NULL;
    g_autoptr(GError) missing = NULL;
    json_auto_t *image = wanted->digest ? work_inspect_image(work, full, NULL) : NULL;
    if (!image) {
        const Pull pull = {full, .registry_auth = json_text_or(work->order, "Auth", NULL),
                           .stop = &work->stop};
        engine_pull(work->engine, &pull, &unpulled);
        image = work_inspect_image(work, full, &missing);
    }
    /* Podman files what it builds under "localhost/". */
    if (!image && !wanted->digest)
        image = work_inspect_image(work, written, NULL);
    if (image)
        return check_platform(work, image, error) ? g_steal_pointer(&image) : NULL;
    fail(error, (ErrorCode)missing->code, "No such image: %s: %s", written,
         (unpulled ?: missing)->message);
    return NULL;
}
