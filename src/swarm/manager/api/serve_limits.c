#include "swarm/manager/api/serve_limits.h"

#include "base/text.h"
#include "swarm/manager/store.h"

#define LIMITS "TaskTemplate.Resources.Limits."
#define LOG_DRIVER "TaskTemplate.LogDriver"

/* Each running task has a thread. */
enum { MAX_REPLICAS = 1000, MAX_COMPLETIONS = 10000, LAST_PORT = 65535 };

/* A member that must be blank, or else have one of the allowed values. */
typedef struct {
    const char *path;
    const char *const *allowed;
    const char *reason;
} Ban;

static const Ban service_bans[] = {
    {CONTAINER "Isolation", WORDS("default"), "it is for Windows"},
    {CONTAINER "Privileges.CredentialSpec", NULL, "it is for Windows"},
    {0},
};

static const Ban mount_bans[] = {
    {"Type", WORDS("bind", "volume", "tmpfs"), "use a bind mount, a volume or a tmpfs"},
    {"VolumeOptions.Subpath", NULL, "mount the whole volume"},
    {0},
};

static const Ban attachment_bans[] = {{"DriverOpts", NULL, "a network is a plain bridge here"},
                                      {0}};

static const Ban port_bans[] = {{"Protocol", WORDS("tcp", "udp"), "use tcp or udp"}, {0}};

static const Ban network_bans[] = {
    {"Driver", WORDS("overlay", "bridge"), "use overlay, which becomes a bridge here"},
    {"IPAM.Driver", WORDS("default"), "the runtime gives out the addresses"},
    {"IPAM.Options", NULL, "the runtime gives out the addresses"},
    {"ConfigOnly", NULL, "there is one node, so give the network its settings itself"},
    {"ConfigFrom.Network", NULL, "there is one node, so give the network its settings itself"},
    {0},
};

static const Ban pool_bans[] = {{"AuxiliaryAddresses", NULL, "narrow the IPRange instead"}, {0}};

static const Ban file_bans[] = {
    {"Driver", NULL, "it has no plugins; give the data itself"},
    {"Templating.Name", WORDS("golang"), "the one template driver is golang"},
    {0},
};

static const Ban podman_bans[] = {
    {CONTAINER "Privileges.Seccomp.Mode", WORDS("default", "unconfined"),
     "Podman's API takes no profile; use Docker, with --runtime"},
    {0},
};

static const Ban rootless_podman_bans[] = {
    {CONTAINER "Ulimits", NULL, "rootless Podman's API drops them"},
    {0},
};

/* `within` is the path of `object` in the spec, or "". */
static bool check_bans(const Ban *ban, const char *within, const json_t *object, Refusal *refusal)
{
    for (; ban->path; ban++) {
        const json_t *value = json_at(object, ban->path);
        const char *text = json_text(value, "");
        if (json_is_blank(value) || (ban->allowed && g_strv_contains(ban->allowed, text)))
            continue;
        return cannot_honour(refusal, within, "%s%s%s%s%s: %s", within, *within ? "." : "",
                             ban->path, *text ? " = " : "", text, ban->reason);
    }
    return true;
}

static bool check_list(const Ban *bans, const char *path, const json_t *spec, Refusal *refusal)
{
    JSON_EACH (item, json_at(spec, path))
        if (!check_bans(bans, path, item, refusal))
            return false;
    return true;
}

static bool check_counts(const json_t *spec, Refusal *refusal)
{
    static const struct {
        const char *path;
        int most;
    } counts[] = {{"Mode.Replicated.Replicas", MAX_REPLICAS},
                  {"Mode.ReplicatedJob.MaxConcurrent", MAX_REPLICAS},
                  {"Mode.ReplicatedJob.TotalCompletions", MAX_COMPLETIONS}};

    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (json_int(spec, counts[i].path) > counts[i].most)
            return cannot_honour(refusal, counts[i].path, "%s above %d on one machine",
                                 counts[i].path, counts[i].most);
    return true;
}

static bool check_resources(const json_t *labels, const json_t *spec, Refusal *refusal)
{
    static const struct {
        const char *path, *cgroup;
    } limits[] = {
        {LIMITS "NanoCPUs", "cpu"}, {LIMITS "MemoryBytes", "memory"}, {LIMITS "Pids", "pids"}};

    const char *cgroups = json_text(json_object_get(labels, LABEL_CGROUPS), "");
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        if (json_int(spec, limits[i].path) > 0 && !strstr(cgroups, limits[i].cgroup))
            return cannot_honour(
                refusal, limits[i].path,
                "%s: the runtime has no cgroup for it here; without root, that takes "
                "cgroups v2, with the controller delegated to you",
                limits[i].path);
    return true;
}

/* A driver that the node lacks is reported by the scheduler. */
static bool check_podman_logging(const json_t *spec, Refusal *refusal)
{
    if (!g_strv_contains(WORDS("", "json-file", "local"), json_text(spec, LOG_DRIVER ".Name")))
        return true;
    /* Podman keeps one file, which is within any max-file. */
    JSON_EACH_MEMBER (option, value, json_at(spec, LOG_DRIVER ".Options"))
        if (!g_strv_contains(WORDS("max-size", "max-file"), option))
            return cannot_honour(refusal, LOG_DRIVER, "the log option %s: Podman lacks it", option);
    return true;
}

static bool is_on_host_network(const Manager *manager, const json_t *attachments)
{
    const char *host = object_id(store_find(manager, KIND_NETWORK, "host", NULL));
    JSON_EACH (attachment, attachments)
        if (json_text_is(attachment, "Target", host))
            return true;
    return false;
}

static bool check_port(const json_t *port, bool on_host, Refusal *refusal)
{
    int64_t target = json_int(port, "TargetPort"), published = json_int(port, "PublishedPort");
    bool is_ingress = json_text_is(port, "PublishMode", "ingress");
    g_autofree char *name = port_format(port);
    if (!target || target > LAST_PORT || published > LAST_PORT)
        return cannot_honour(refusal, PATH_PORTS, "the port %s: ports are from 1 to %d", name,
                             LAST_PORT);
    if (on_host && published && is_ingress == (published == target))
        return cannot_honour(
            refusal, PATH_PORTS,
            "the port %s on the host's network, where the task itself listens on the "
            "target; publish that in host mode, or another in ingress mode",
            name);
    return true;
}

static bool suits_runtime(const json_t *labels, const json_t *spec, Refusal *refusal)
{
    if (!json_text_is(json_object_get(labels, LABEL_RUNTIME), "", "podman"))
        return true;
    return check_bans(podman_bans, "", spec, refusal) && check_podman_logging(spec, refusal) &&
           (!json_object_get(labels, LABEL_ROOTLESS) ||
            check_bans(rootless_podman_bans, "", spec, refusal));
}

static bool check_service(const Manager *manager, const json_t *labels, const json_t *spec,
                          Refusal *refusal)
{
    if (!check_bans(service_bans, "", spec, refusal) ||
        !check_list(mount_bans, PATH_MOUNTS, spec, refusal) ||
        !check_list(attachment_bans, PATH_NETWORKS, spec, refusal) ||
        !check_list(attachment_bans, "Networks", spec, refusal) ||
        !check_list(port_bans, PATH_PORTS, spec, refusal) || !check_counts(spec, refusal) ||
        !check_resources(labels, spec, refusal) || !suits_runtime(labels, spec, refusal))
        return false;

    const json_t *attachments = json_at(spec, PATH_NETWORKS) ?: json_at(spec, "Networks");
    bool on_host = is_on_host_network(manager, attachments);
    if (on_host && json_array_size(attachments) > 1)
        return cannot_honour(refusal, PATH_NETWORKS, "the network host together with another");
    JSON_EACH (port, json_at(spec, PATH_PORTS))
        if (!check_port(port, on_host, refusal))
            return false;
    return true;
}

static bool check_network(const json_t *spec, Refusal *refusal)
{
    /* Nothing on a network leaves the machine, so there is no traffic to encrypt. */
    JSON_EACH_MEMBER (option, value, json_at(spec, "Options"))
        if (!g_strv_contains(WORDS("encrypted", NETWORK_OPTION_MTU), option))
            return cannot_honour(refusal, "Options",
                                 "the network option %s: it is a plain bridge here", option);
    return check_bans(network_bans, "", spec, refusal) &&
           check_list(pool_bans, "IPAM.Config", spec, refusal);
}

bool serve_limits_check(const Manager *manager, Kind kind, const json_t *spec, Refusal *refusal)
{
    const json_t *node = json_object_iter_value(json_object_iter(manager->nodes));
    const json_t *labels = json_at(node, "Description.Engine.Labels");
    if (json_object_size(manager->nodes) != 1 || !json_object_get(labels, LABEL_RUNTIME))
        return true;
    return kind == KIND_SERVICE   ? check_service(manager, labels, spec, refusal)
           : kind == KIND_NETWORK ? check_network(spec, refusal)
                                  : check_bans(file_bans, "", spec, refusal);
}
