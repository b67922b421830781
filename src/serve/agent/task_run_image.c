/* A task's image: pulled as Swarm would, and never run on a CPU that it is not for. */
#include "serve/agent/task_run_internal.h"

#include "docker/pull.h"
#include "image/reference.h"
#include "swarm/spec/platform_list.h"

json_t *task_run_inspect_image(const TaskRun *run, const char *reference, GError **error)
{
    /* Podman's Docker-compatible API leaves out an image's health check. */
    g_autofree char *path =
        engine_path(run->runtime->is_podman ? "libpod/images" : "images", reference, "/json");
    json_t *image = engine_call(run->engine, &(EngineRequest){.path = path}, error);
    json_t *check = json_at(image, "Healthcheck") ?: json_at(image, "HealthCheck");
    if (check)
        json_put(image, "Config.Healthcheck", json_incref(check));
    return image;
}

/* A runtime pulls an image for another CPU without error, and may even emulate that CPU. */
static bool check_platform(const TaskRun *run, const json_t *image, GError **error)
{
    json_auto_t *entry =
        json_pack("{ssssss}", "os", json_text(image, "Os"), "architecture",
                  json_text(image, "Architecture"), "variant", json_text(image, "Variant"));
    g_autofree char *platform = platform_of_image(entry);
    const char *cpu = json_text(run->assignment->context, "Node.Platform.Architecture");
    /* A 32-bit ARM image without a variant is treated as the oldest variant. */
    bool any_arm = json_text_is(entry, "architecture", "arm") && json_text_is(entry, "variant", "");
    json_auto_t *platforms = json_pack("[s*]", any_arm ? "linux/arm/v5" : platform);
    json_auto_t *list = platforms_for_swarm(platforms);
    return platforms_admit(list, "linux", cpu) ||
           fail(error, ERROR_INVALID,
                "unsupported platform: the image is for %s/%s, and this machine is linux/%s",
                json_text(image, "Os"), json_text(image, "Architecture"), cpu);
}

json_t *task_run_get_image(const TaskRun *run, GError **error)
{
    const char *written = json_text(run->spec, PATH_IMAGE);
    g_autoptr(Image) wanted = image_parse(written, error);
    if (!wanted)
        return NULL;
    g_autofree char *full =
        g_strconcat(wanted->registry, "/", wanted->path, wanted->digest ? "@" : ":",
                    wanted->digest ?: wanted->tag, NULL);

    /* A tag may have moved, so pull it. If that fails, it may be an image built locally. */
    g_autoptr(GError) pull_error = NULL;
    g_autoptr(GError) inspect_error = NULL;
    json_auto_t *image = wanted->digest ? task_run_inspect_image(run, full, NULL) : NULL;
    if (!image) {
        const Pull pull = {full, .registry_auth = run->assignment->registry_auth,
                           .stop = &run->stop};
        engine_pull(run->engine, &pull, &pull_error);
        image = task_run_inspect_image(run, full, &inspect_error);
    }
    /* Podman names local builds "localhost/...", so try the name as it was written. */
    if (!image && !wanted->digest)
        image = task_run_inspect_image(run, written, NULL);
    if (image)
        return check_platform(run, image, error) ? g_steal_pointer(&image) : NULL;
    fail(error, (ErrorCode)inspect_error->code, "No such image: %s: %s", written,
         (pull_error ?: inspect_error)->message);
    return NULL;
}
