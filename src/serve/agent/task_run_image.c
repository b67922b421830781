/* A task's image: pulled as Swarm would, and never run on a CPU that it is not for. */
#include "serve/agent/task_run_internal.h"

#include "docker/pull.h"
#include "swarm/spec/platform_list.h"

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

/* An image that no registry has is pinned to its ID: see api/distribution.c. */
static json_t *find_pinned(const TaskRun *run, const char *name, const char *digest)
{
    return runtime_inspect_image(run->runtime, run->engine, name, NULL)
               ?: runtime_inspect_image(run->runtime, run->engine, digest, NULL);
}

json_t *task_run_get_image(const TaskRun *run, GError **error)
{
    const char *written = json_text(run->spec, PATH_IMAGE);
    g_autoptr(Image) wanted = image_parse(written, error);
    if (!wanted)
        return NULL;
    g_autofree char *full = runtime_image_name(wanted, wanted->digest);

    /* A tag may have moved, so pull it. If that fails, it may be an image built locally. */
    g_autoptr(GError) pull_error = NULL;
    g_autoptr(GError) inspect_error = NULL;
    json_auto_t *image = wanted->digest ? find_pinned(run, full, wanted->digest) : NULL;
    if (!image) {
        const Pull pull = {full, .registry_auth = run->assignment->registry_auth,
                           .stop = &run->stop};
        engine_pull(run->engine, &pull, &pull_error);
        image = runtime_inspect_image(run->runtime, run->engine, full, &inspect_error);
    }
    if (!image && !wanted->digest)
        image = runtime_find_tag(run->runtime, run->engine, wanted);
    if (image)
        return check_platform(run, image, error) ? g_steal_pointer(&image) : NULL;
    fail(error, (ErrorCode)inspect_error->code, "No such image: %s: %s", written,
         (pull_error ?: inspect_error)->message);
    return NULL;
}
