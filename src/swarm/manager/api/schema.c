#include "swarm/manager/api/schema.h"

#include "base/text.h"

/* clang-format off */
#define MEMBERS(...) ((const Member[]){__VA_ARGS__, {0}})
#define TEXT(name) {name, MEMBER_TEXT}
#define FLAG(name) {name, MEMBER_FLAG}
#define INTEGER(name) {name, MEMBER_INTEGER}
#define TEXTS(name) {name, MEMBER_TEXTS}
#define MAP(name) {name, MEMBER_MAP}
#define ALWAYS(name, type) {name, type, MEMBER_ALWAYS}
#define OBJECT(name, table) {name, MEMBER_OBJECT, .members = (table)}
#define OBJECTS(name, table) {name, MEMBER_OBJECTS, .members = (table)}
#define CHOICE(name, flags, ...) {name, MEMBER_CHOICE, MEMBER_ALWAYS | (flags), .choices = WORDS(__VA_ARGS__)}
#define LENIENT (MEMBER_ANY_CASE | MEMBER_LENIENT)

static const Member nothing[] = {{0}};
static const Member driver[] = {TEXT("Name"), MAP("Options"), {0}};
static const Member attachment[] = {TEXT("Target"), TEXTS("Aliases"), MAP("DriverOpts"), {0}};

static const Member file_target[] = {
    ALWAYS("Name", MEMBER_TEXT), ALWAYS("UID", MEMBER_TEXT), ALWAYS("GID", MEMBER_TEXT),
    ALWAYS("Mode", MEMBER_COUNT32),
    {0},
};

static const Member mount[] = {
    CHOICE("Type", MEMBER_ANY_CASE, "bind", "volume", "tmpfs", "npipe", "cluster"),
    TEXT("Source"), TEXT("Target"), FLAG("ReadOnly"),
    OBJECT("BindOptions", MEMBERS(
        {"Propagation", MEMBER_CHOICE, MEMBER_ANY_CASE,
         .choices = WORDS("rprivate", "private", "rshared", "shared", "rslave", "slave")},
        FLAG("NonRecursive"))),
    OBJECT("VolumeOptions", MEMBERS(
        FLAG("NoCopy"), MAP("Labels"), OBJECT("DriverConfig", driver),
        {"Subpath", MEMBER_TEXT, .since = 145})),
    OBJECT("TmpfsOptions", MEMBERS(
        INTEGER("SizeBytes"), {"Mode", MEMBER_COUNT32}, {"Options", MEMBER_TEXT_LISTS, .since = 146})),
    {0},
};

static const Member privileges[] = {
    OBJECT("CredentialSpec", MEMBERS(
        ALWAYS("Config", MEMBER_TEXT), ALWAYS("File", MEMBER_TEXT), ALWAYS("Registry", MEMBER_TEXT))),
    OBJECT("SELinuxContext", MEMBERS(
        ALWAYS("Disable", MEMBER_FLAG), ALWAYS("User", MEMBER_TEXT), ALWAYS("Role", MEMBER_TEXT),
        ALWAYS("Type", MEMBER_TEXT), ALWAYS("Level", MEMBER_TEXT))),
    {"Seccomp", MEMBER_OBJECT, .since = 144, .members = MEMBERS(
        CHOICE("Mode", MEMBER_LENIENT, "default", "unconfined", "custom"), TEXT("Profile"))},
    {"AppArmor", MEMBER_OBJECT, .since = 144, .members = MEMBERS(
        CHOICE("Mode", MEMBER_LENIENT, "default", "disabled"))},
    {"NoNewPrivileges", MEMBER_FLAG, MEMBER_ALWAYS, .since = 144},
    {0},
};

static const Member container[] = {
    TEXT("Image"), MAP("Labels"), TEXTS("Command"), TEXTS("Args"), TEXT("Hostname"), TEXTS("Env"),
    TEXT("Dir"), TEXT("User"), TEXTS("Groups"), TEXT("StopSignal"), FLAG("TTY"), FLAG("OpenStdin"),
    FLAG("ReadOnly"), TEXTS("Hosts"), MAP("Sysctls"), TEXTS("CapabilityAdd"), TEXTS("CapabilityDrop"),
    {"Init", MEMBER_FLAG, MEMBER_KEPT},
    {"StopGracePeriod", MEMBER_INTEGER, MEMBER_KEPT},
    {"OomScoreAdj", MEMBER_INTEGER, .since = 146},
    CHOICE("Isolation", LENIENT, "default", "process", "hyperv"),
    OBJECT("Privileges", privileges),
    OBJECTS("Mounts", mount),
    OBJECT("Healthcheck", MEMBERS(
        TEXTS("Test"), INTEGER("Interval"), INTEGER("Timeout"), INTEGER("StartPeriod"),
        INTEGER("Retries"), {"StartInterval", MEMBER_INTEGER, .since = 144})),
    OBJECT("DNSConfig", MEMBERS(TEXTS("Nameservers"), TEXTS("Search"), TEXTS("Options"))),
    OBJECTS("Secrets", MEMBERS(
        OBJECT("File", file_target), ALWAYS("SecretID", MEMBER_TEXT), ALWAYS("SecretName", MEMBER_TEXT))),
    OBJECTS("Configs", MEMBERS(
        OBJECT("File", file_target), OBJECT("Runtime", nothing),
        ALWAYS("ConfigID", MEMBER_TEXT), ALWAYS("ConfigName", MEMBER_TEXT))),
    OBJECTS("Ulimits", MEMBERS(
        ALWAYS("Name", MEMBER_TEXT), ALWAYS("Hard", MEMBER_INTEGER), ALWAYS("Soft", MEMBER_INTEGER))),
    {0},
};

static const Member plugin[] = {
    TEXT("name"), TEXT("remote"), FLAG("disabled"), TEXTS("env"),
    OBJECTS("privileges", MEMBERS(TEXT("name"), TEXT("description"), TEXTS("value"))),
    {0},
};

static const Member resources[] = {
    OBJECT("Limits", MEMBERS(INTEGER("NanoCPUs"), INTEGER("MemoryBytes"), INTEGER("Pids"))),
    OBJECT("Reservations", MEMBERS(
        INTEGER("NanoCPUs"), INTEGER("MemoryBytes"),
        OBJECTS("GenericResources", MEMBERS(
            OBJECT("DiscreteResourceSpec", MEMBERS(TEXT("Kind"), INTEGER("Value"))),
            OBJECT("NamedResourceSpec", MEMBERS(TEXT("Kind"), TEXT("Value"))))))),
    {0},
};

static const Member task_template[] = {
    OBJECT("ContainerSpec", container),
    OBJECT("PluginSpec", plugin),
    OBJECT("Resources", resources),
    OBJECT("RestartPolicy", MEMBERS(
        CHOICE("Condition", 0, "any", "on-failure", "none"),
        {"Delay", MEMBER_INTEGER, MEMBER_KEPT}, {"Window", MEMBER_INTEGER, MEMBER_KEPT},
        ALWAYS("MaxAttempts", MEMBER_COUNT))),
    OBJECT("Placement", MEMBERS(
        TEXTS("Constraints"), {"MaxReplicas", MEMBER_COUNT},
        OBJECTS("Preferences", MEMBERS(OBJECT("Spread", MEMBERS(ALWAYS("SpreadDescriptor", MEMBER_TEXT))))),
        OBJECTS("Platforms", MEMBERS(TEXT("Architecture"), TEXT("OS"))))),
    OBJECTS("Networks", attachment),
    OBJECT("LogDriver", driver),
    ALWAYS("ForceUpdate", MEMBER_COUNT),
    TEXT("Runtime"),
    {0},
};

static const Member rollout[] = {
    ALWAYS("Parallelism", MEMBER_COUNT), INTEGER("Delay"), INTEGER("Monitor"),
    ALWAYS("MaxFailureRatio", MEMBER_RATIO),
    CHOICE("FailureAction", 0, "pause", "continue", "rollback"),
    CHOICE("Order", 0, "stop-first", "start-first"),
    {0},
};

static const Member service[] = {
    TEXT("Name"), ALWAYS("Labels", MEMBER_MAP),
    {"TaskTemplate", MEMBER_OBJECT, MEMBER_ALWAYS, .members = task_template},
    {"Mode", MEMBER_OBJECT, MEMBER_ALWAYS, .members = MEMBERS(
        OBJECT("Replicated", MEMBERS({"Replicas", MEMBER_COUNT, MEMBER_KEPT})),
        OBJECT("Global", nothing),
        OBJECT("ReplicatedJob", MEMBERS(
            {"MaxConcurrent", MEMBER_COUNT, MEMBER_KEPT}, {"TotalCompletions", MEMBER_COUNT, MEMBER_KEPT})),
        OBJECT("GlobalJob", nothing))},
    OBJECT("UpdateConfig", rollout),
    OBJECT("RollbackConfig", rollout),
    OBJECTS("Networks", attachment), /* where they were before TaskTemplate had them */
    OBJECT("EndpointSpec", MEMBERS(
        CHOICE("Mode", 0, "vip", "dnsrr"),
        OBJECTS("Ports", MEMBERS(
            TEXT("Name"), {"TargetPort", MEMBER_COUNT32}, {"PublishedPort", MEMBER_COUNT32},
            CHOICE("Protocol", LENIENT, "tcp", "udp", "sctp"),
            CHOICE("PublishMode", LENIENT, "ingress", "host"))))),
    {0},
};

static const Member secret[] = {
    TEXT("Name"), ALWAYS("Labels", MEMBER_MAP), TEXT("Data"), OBJECT("Templating", driver),
    OBJECT("Driver", driver),
    {0},
};

static const Member config[] = {
    TEXT("Name"), ALWAYS("Labels", MEMBER_MAP), TEXT("Data"), OBJECT("Templating", driver),
    {0},
};

static const Member network[] = {
    TEXT("Name"), ALWAYS("Labels", MEMBER_MAP), TEXT("Driver"), MAP("Options"), FLAG("Internal"),
    FLAG("Attachable"), FLAG("Ingress"), FLAG("EnableIPv6"), FLAG("ConfigOnly"),
    OBJECT("ConfigFrom", MEMBERS(TEXT("Network"))),
    OBJECT("IPAM", MEMBERS(
        TEXT("Driver"), MAP("Options"),
        OBJECTS("Config", MEMBERS(TEXT("Subnet"), TEXT("IPRange"), TEXT("Gateway"), MAP("AuxiliaryAddresses"))))),
    {0},
};

static const Member node[] = {
    TEXT("Name"), ALWAYS("Labels", MEMBER_MAP),
    {"Role", MEMBER_CHOICE, MEMBER_ANY_CASE, .choices = WORDS("worker", "manager")},
    {"Availability", MEMBER_CHOICE, MEMBER_ANY_CASE, .choices = WORDS("active", "pause", "drain")},
    {0},
};
/* clang-format on */

const Member *schema_of(Kind kind)
{
    static const Member *const schemas[KINDS] = {network, secret, config, service};
    return schemas[kind];
}

const Member *schema_of_node(void)
{
    return node;
}
