/* A container's mounts, which must behave the same on Podman as on Docker. */
#include "serve/agent/task_run_internal.h"

#include <errno.h>
#include <unistd.h>

/*
 * Podman joins a mount's members with commas, creates missing bind sources, and has other defaults
 * than Docker.
 */
static bool add_podman_mount(const TaskRun *run, json_t *mount, json_t *host, GError **error)
{
    const char *source = json_text(mount, "Source"), *target = json_text(mount, "Target");
    const json_t *options = json_at(mount, "VolumeOptions");
    bool is_volume = json_text_is(mount, "Type", "volume");
    if (strpbrk(source, ",\"") || strpbrk(target, is_volume ? ",\":" : ",\""))
        return fail(error, ERROR_INVALID,
                    "Podman cannot mount at %s: its paths cannot hold a comma, a quote or a colon",
                    target);
    if (json_text_is(mount, "Type", "bind") && access(source, F_OK) != 0 && errno == ENOENT)
        return fail(error, ERROR_NOT_FOUND, "bind source path does not exist: %s", source);
    if (json_at(mount, "TmpfsOptions") && !json_at(mount, "TmpfsOptions.Mode"))
        json_put(mount, "TmpfsOptions.Mode", json_integer(01777));
    if (!is_volume || (!*source && json_is_blank(options)))
        return json_array_append(json_ensure_array(host, "Mounts"), mount) == 0;

    json_auto_t *body =
        json_pack("{sssO*sO*sO*}", "Name", source, "Labels", json_at(options, "Labels"), "Driver",
                  json_at(options, "DriverConfig.Name"), "DriverOpts",
                  json_at(options, "DriverConfig.Options"));
    json_auto_t *volume = runtime_call(run->engine, "POST", body, NULL, "/volumes/create");
    /* Try twice: two tasks that start together may race to create the volume. */
    if (!volume && !(volume = runtime_call(run->engine, "POST", body, error, "/volumes/create")))
        return false;
    json_array_append_new(json_ensure_array(host, "Binds"),
                          json_sprintf("%s:%s:%s%s", json_text(volume, "Name"), target,
                                       json_flag(mount, "ReadOnly") ? "ro" : "rw",
                                       json_flag(options, "NoCopy") ? ",nocopy" : ""));
    return true;
}

bool task_run_adapt_mounts(const TaskRun *run, json_t *host, GError **error)
{
    if (!run->runtime->is_podman)
        return true;
    json_auto_t *mounts = json_incref(json_at(host, "Mounts"));
    json_put(host, "Mounts", NULL);
    JSON_EACH (mount, mounts)
        if (!add_podman_mount(run, mount, host, error))
            return false;
    return true;
}

bool task_run_mounts_socket(const TaskRun *run)
{
    JSON_EACH (mount, json_at(run->spec, PATH_MOUNTS))
        if (runtime_is_docker_socket(json_text(mount, "Source")))
            return true;
    return false;
}
