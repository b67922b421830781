/* The keys of a Compose file that Swarm cannot honour, and what to do instead. */
#include "swarm/convert/internal.h"

#include "base/text.h"
#include "document/merge_tags.h"

/* clang-format off */
#define NO_EQUIVALENT "Swarm has no equivalent, so remove it"
#define USE_CPUS "use deploy.resources.limits.cpus"
#define USE_MEMORY "use deploy.resources.limits.memory"
#define USE_GENERIC "advertise the device on its nodes, and use deploy.resources.reservations.generic_resources"
#define USE_ALIASES "tasks get their addresses from Swarm; reach them by service name, or by aliases"
#define USE_JOB "use a service with deploy.mode: replicated-job, or the image's entrypoint"
#define FOR_DEVELOPMENT "it is for docker compose alone; keep it in a separate file"

/* A feature that is not listed gets NO_EQUIVALENT. */
static const struct Alternative {
    const char *feature, *advice; /* no advice if there is a remedy */
    Remedy remedy;
} alternatives[] = {
    {"annotations", "use labels"},
    {"attach", FOR_DEVELOPMENT},
    {"aux_addresses", "use ip_range to keep addresses free"},
    {"build", NULL, REMEDY_BUILD},
    {"container_name", "use the service's name, or aliases under networks, to reach it"},
    {"cpu_count", USE_CPUS},
    {"cpu_percent", USE_CPUS},
    {"cpu_period", USE_CPUS},
    {"cpu_quota", USE_CPUS},
    {"cpu_shares", "use deploy.resources.reservations.cpus"},
    {"cpuset", USE_CPUS},
    {"create_host_path", "make the path on each node first"},
    {"depends_on.restart", "a service restarts only when its own settings change"},
    {"develop", FOR_DEVELOPMENT},
    {"devices", USE_GENERIC},
    {"domainname", "use hostname and dns_search"},
    {"expose", "services on one network reach all of each other's ports; use ports to publish one"},
    {"external_links", "use networks, with one that is external"},
    {"gpus", USE_GENERIC},
    {"ipv4_address", USE_ALIASES},
    {"ipv6_address", USE_ALIASES},
    {"link_local_ips", USE_ALIASES},
    {"links", "use networks: services on one network reach each other by name, or by aliases"},
    {"mem_swappiness", USE_MEMORY},
    {"memswap_limit", USE_MEMORY},
    {"models", FOR_DEVELOPMENT},
    {"network_mode", "use networks; for the node's own, declare {external: true, name: host}"},
    {"oom_kill_disable", "use oom_score_adj"},
    {"post_start", USE_JOB},
    {"pre_start", USE_JOB},
    {"pre_stop", "use stop_signal and stop_grace_period"},
    {"privileged", "use cap_add"},
    {"provider", FOR_DEVELOPMENT},
    {"pull_policy", NULL, REMEDY_RESOLVE_IMAGE},
    {"pull_refresh_after", NULL, REMEDY_RESOLVE_IMAGE},
    {"restart", "use deploy.restart_policy (only \"on-failure\" carries over; with any other value, tasks always restart)"},
    {"runtime", "set the default runtime on the nodes"},
    {"security_opt", "use cap_drop, read_only and user, or the nodes' daemon settings"},
    {"selinux", "set the label on each node"},
    {"shm_size", "use volumes, with type: tmpfs and target: /dev/shm"},
    {"tmpfs", "use volumes, with type: tmpfs"},
    {"use_api_socket", "mount /var/run/docker.sock under volumes"},
    {"uts", "use hostname: \"{{.Node.Hostname}}\""},
    {"volume_driver", "set driver on a top-level volume"},
    {"volumes_from", "mount the same named volume in both services"},
};
/* clang-format on */

static struct Alternative alternative_to(const char *feature)
{
    for (size_t i = 0; i < G_N_ELEMENTS(alternatives); i++)
        if (g_str_equal(alternatives[i].feature, feature))
            return alternatives[i];
    return (struct Alternative){feature, NO_EQUIVALENT};
}

void unsupported_report(const StackConverter *converter)
{
    JSON_EACH_MEMBER (key, uses, converter->model->features) {
        const json_t *first = json_array_get(uses, 0);
        size_t others = json_array_size(uses) - 1;
        g_autofree char *elsewhere = others ? g_strdup_printf(" (here and in %zu more place%s)",
                                                              others, plural((int64_t)others))
                                            : g_strdup("");
        struct Alternative other = alternative_to(tag_feature_name(first));
        diagnose_as(converter->diagnostics, SEVERITY_WARNING,
                    DIAGNOSIS(PROBLEM_UNSUPPORTED, other.remedy),
                    origins_of(converter->origins, first), NULL, "Swarm cannot honour \"%s\"%s%s%s",
                    key, elsewhere, other.advice ? "; " : "", other.advice ?: "");
    }
}
