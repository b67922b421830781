#include "swarm/spec/field.h"

#include "base/units.h"
#include "swarm/spec/service.h"

#define RESOURCES "TaskTemplate.Resources."
#define RESTART "TaskTemplate.RestartPolicy."

/* clang-format off */
#define ROLLOUT_FIELDS(path, key) \
    {path ".Parallelism", key ".parallelism", TYPE_VALUE, FIELD_ZERO_COUNTS | FIELD_WRITE_OUT, .default_number = 1}, \
    {path ".Delay", key ".delay", .type = TYPE_DURATION}, \
    {path ".FailureAction", key ".failure_action", TYPE_VALUE, .default_text = "pause"}, \
    {path ".Monitor", key ".monitor", TYPE_DURATION, .default_number = 5 * SECOND}, \
    {path ".MaxFailureRatio", key ".max_failure_ratio", .type = TYPE_RATIO}, \
    {path ".Order", key ".order", TYPE_VALUE, .default_text = "stop-first"}

static const Field service_fields[] = {
    {PATH_IMAGE, "image", .type = TYPE_IMAGE},
    {PATH_PLATFORMS, "platform", .type = TYPE_PLATFORMS},
    {"Mode", "deploy.mode", .type = TYPE_MODE},
    {"Mode.Replicated.Replicas", "deploy.replicas", TYPE_VALUE, FIELD_ZERO_COUNTS, .default_number = 1},
    {"Mode.ReplicatedJob.TotalCompletions", "deploy.replicas", TYPE_VALUE, FIELD_ZERO_COUNTS, .default_number = 1},
    {"Mode.ReplicatedJob.MaxConcurrent", "deploy.replicas.at_once", TYPE_VALUE, FIELD_ZERO_COUNTS, .default_number = 1},

    {CONTAINER "Command", "entrypoint", .type = TYPE_SEQUENCE},
    {CONTAINER "Args", "command", .type = TYPE_SEQUENCE},
    {CONTAINER "Env", "environment", TYPE_ENVIRONMENT, .flags = FIELD_SENSITIVE},
    {CONTAINER "Configs", "configs", .type = TYPE_CONFIGS},
    {CONTAINER "Secrets", "secrets", .type = TYPE_SECRETS},
    {PATH_MOUNTS, "volumes", .type = TYPE_MOUNTS},
    {PATH_NETWORKS, "networks", .type = TYPE_NETWORKS},
    {PATH_PORTS, "ports", .type = TYPE_PORTS},
    {"EndpointSpec.Mode", "deploy.endpoint_mode", TYPE_VALUE, .default_text = "vip"},
    {CONTAINER "Labels", "labels", .type = TYPE_MAP},
    {"Labels", "deploy.labels", .type = TYPE_MAP},

    {CONTAINER "Hostname", "hostname", .type = TYPE_VALUE},
    {CONTAINER "Dir", "working_dir", .type = TYPE_VALUE},
    {CONTAINER "User", "user", .type = TYPE_VALUE},
    {CONTAINER "Groups", "group_add", .type = TYPE_SET},
    {CONTAINER "Init", "init", .type = TYPE_VALUE},
    {CONTAINER "TTY", "tty", .type = TYPE_VALUE},
    {CONTAINER "OpenStdin", "stdin_open", .type = TYPE_VALUE},
    {CONTAINER "ReadOnly", "read_only", .type = TYPE_VALUE},
    {CONTAINER "Isolation", "isolation", TYPE_VALUE, .default_text = "default"},
    {CONTAINER "StopSignal", "stop_signal", .type = TYPE_VALUE},
    {CONTAINER "StopGracePeriod", "stop_grace_period", TYPE_DURATION, FIELD_ZERO_COUNTS, .default_number = 10 * SECOND},
    {CONTAINER "Hosts", "extra_hosts", TYPE_SET, .flags = FIELD_ADDRESSES},
    {PATH_NAME_SERVERS, "dns", TYPE_SEQUENCE, .flags = FIELD_ADDRESSES},
    {CONTAINER "DNSConfig.Search", "dns_search", .type = TYPE_SEQUENCE},
    {CONTAINER "DNSConfig.Options", "dns_opt", .type = TYPE_SET},
    {CONTAINER "Sysctls", "sysctls", .type = TYPE_MAP},
    {CONTAINER "CapabilityAdd", "cap_add", .type = TYPE_CAPABILITIES},
    {CONTAINER "CapabilityDrop", "cap_drop", .type = TYPE_CAPABILITIES},
    {CONTAINER "Ulimits", "ulimits", .type = TYPE_ULIMITS},
    {CONTAINER "OomScoreAdj", "oom_score_adj", .type = TYPE_VALUE},
    {CONTAINER "Privileges.CredentialSpec", "credential_spec", .type = TYPE_VALUE},

    {CONTAINER "Healthcheck.Test", "healthcheck.test", .type = TYPE_SEQUENCE},
    {CONTAINER "Healthcheck.Interval", "healthcheck.interval", .type = TYPE_DURATION},
    {CONTAINER "Healthcheck.Timeout", "healthcheck.timeout", .type = TYPE_DURATION},
    {CONTAINER "Healthcheck.Retries", "healthcheck.retries", .type = TYPE_VALUE},
    {CONTAINER "Healthcheck.StartPeriod", "healthcheck.start_period", .type = TYPE_DURATION},
    {CONTAINER "Healthcheck.StartInterval", "healthcheck.start_interval", .type = TYPE_DURATION},

    {"TaskTemplate.LogDriver.Name", "logging.driver", .type = TYPE_VALUE},
    {"TaskTemplate.LogDriver.Options", "logging.options", TYPE_MAP, .flags = FIELD_SENSITIVE},

    {RESOURCES "Limits.NanoCPUs", "deploy.resources.limits.cpus", .type = TYPE_CPUS},
    {RESOURCES "Limits.MemoryBytes", "deploy.resources.limits.memory", .type = TYPE_SIZE},
    {RESOURCES "Limits.Pids", "deploy.resources.limits.pids", .type = TYPE_VALUE},
    {RESOURCES "Reservations.NanoCPUs", "deploy.resources.reservations.cpus", .type = TYPE_CPUS},
    {RESOURCES "Reservations.MemoryBytes", "deploy.resources.reservations.memory", .type = TYPE_SIZE},
    {PATH_GENERIC_RESOURCES, "deploy.resources.reservations.generic_resources", .type = TYPE_GENERIC_RESOURCES},

    {RESTART "Condition", "deploy.restart_policy.condition", TYPE_VALUE, .default_text = "any"},
    {RESTART "Delay", "deploy.restart_policy.delay", TYPE_DURATION, FIELD_ZERO_COUNTS, .default_number = 5 * SECOND},
    {RESTART "MaxAttempts", "deploy.restart_policy.max_attempts", .type = TYPE_VALUE},
    {RESTART "Window", "deploy.restart_policy.window", .type = TYPE_DURATION},

    {PATH_CONSTRAINTS, "deploy.placement.constraints", .type = TYPE_CONSTRAINTS},
    {"TaskTemplate.Placement.Preferences", "deploy.placement.preferences", .type = TYPE_PREFERENCES},
    {"TaskTemplate.Placement.MaxReplicas", "deploy.placement.max_replicas_per_node", .type = TYPE_VALUE},

    ROLLOUT_FIELDS("UpdateConfig", "deploy.update_config"),
    ROLLOUT_FIELDS("RollbackConfig", "deploy.rollback_config"),
    {0},
};

static const Field network_fields[] = {
    {"Driver", "driver", TYPE_VALUE, .default_text = "overlay"},
    {"Options", "driver_opts", .type = TYPE_MAP},
    {"Internal", "internal", .type = TYPE_VALUE},
    {"Attachable", "attachable", .type = TYPE_VALUE},
    {"EnableIPv6", "enable_ipv6", .type = TYPE_VALUE},
    {"IPAM.Driver", "ipam.driver", TYPE_VALUE, .default_text = "default"},
    {"IPAM.Options", "ipam.options", .type = TYPE_MAP},
    {"IPAM.Config", "ipam.config", .type = TYPE_SUBNETS},
    {"Labels", "labels", .type = TYPE_MAP},
    {0},
};

/* All else in a config or a secret is its content, which makes a new version. */
static const Field file_fields[] = {
    {"Labels", "labels", .type = TYPE_MAP},
    {0},
};

static const VersionedField versioned[] = {
    {NULL, CONTAINER "Healthcheck.StartInterval", "healthcheck.start_interval", 144, "25", false},
    {PATH_MOUNTS, "ClusterOptions", "a volume of type cluster", 142, "23", true},
    {PATH_MOUNTS, "VolumeOptions.Subpath", "volume.subpath", 145, "26", true},
    {NULL, CONTAINER "OomScoreAdj", "oom_score_adj", 146, "27", false},
    {0},
};
/* clang-format on */

const Field *fields_of(Kind kind)
{
    return kind == KIND_SERVICE   ? service_fields
           : kind == KIND_NETWORK ? network_fields
                                  : file_fields;
}

bool field_has_entries(const Field *field)
{
    return field->type >= TYPE_SET;
}

bool field_holds_free_text(const Field *field)
{
    return field->type == TYPE_VALUE || field->type == TYPE_SEQUENCE || field->type == TYPE_MAP ||
           field->type == TYPE_ENVIRONMENT || field->type == TYPE_MOUNTS;
}

bool field_is_under(const Field *field, const char *key)
{
    size_t length = strlen(key);
    return strncmp(field->key, key, length) == 0 &&
           (field->key[length] == '\0' || field->key[length] == '.');
}

Effect field_effect(const Field *field)
{
    if (g_str_has_prefix(field->path, "TaskTemplate.Placement."))
        return EFFECT_PLACEMENT;
    if (g_str_has_prefix(field->path, "EndpointSpec."))
        return EFFECT_ENDPOINT;
    return g_str_has_prefix(field->path, "TaskTemplate.") ? EFFECT_TASK : EFFECT_NONE;
}

const VersionedField *versioned_fields(void)
{
    return versioned;
}
