#include "pipeline/drone/schema_internal.h"

#include "base/each.h"
#include "base/text.h"
#include "base/units.h"
#include "document/scalars.h"
#include "document/yaml_scalar.h"
#include "image/scalars.h"
#include "pipeline/conditions.h"
#include "pipeline/drone/substitute_internal.h"

#define DNS_NAME "(?=.{1,253}\\z)[a-z0-9]([a-z0-9.-]*[a-z0-9])?"
#define LABEL_WORD "[A-Za-z0-9]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?"
#define LABEL_KEY "([a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?/)?" LABEL_WORD
#define VARIABLE_NAME "[A-Za-z_.-][A-Za-z0-9_.-]*"

/* The pattern is stored as the schema's only choice. For a mapping, it applies to the keys. */
#define PATTERN(pattern) .choices = WORDS("^(?:" pattern ")\\z")
#define MATCHING(expects, pattern) (&(const Schema){expects, parse_matching, PATTERN(pattern)})

static json_t *read_keyed(const Reader *reader, const YamlNode *node, const Schema *schema)
{
    if (node->kind == YAML_MAPPING)
        EACH (const YamlPair, pair, node->items)
            if (!g_regex_match_simple(*schema->choices, pair->key->text, 0, 0))
                reader_refuse(reader, pair->key->text, pair->key->position, schema);
    return schema_read_plainly(reader, node, schema);
}

static json_t *parse_glob(const Reader *reader, const char *text, Position position,
                          const Schema *schema)
{
    return conditions_glob_is_valid(text) ? json_string(text)
                                          : reader_refuse(reader, text, position, schema);
}

/* Only a warning, since other servers and older Drones have events of their own. */
static json_t *parse_event(const Reader *reader, const char *text, Position position,
                           const Schema *schema)
{
    if (!strpbrk(text, "*?[{") && !g_strv_contains(schema->choices, text)) {
        g_autofree char *events = text_either(schema->choices);
        diagnose_warning(reader->diagnostics, position, "an event is %s, so \"%s\" matches none",
                         events, text);
    }
    return parse_glob(reader, text, position, schema);
}

static json_t *read_condition(const Reader *reader, const YamlNode *node, const Schema *schema)
{
    if (node->kind == YAML_MAPPING)
        return schema_read_plainly(reader, node, schema);
    return json_pack("{so*}", "include",
                     schema_read(reader, node, schema_of_member(schema, "include")));
}

static json_t *read_command(const Reader *reader, const YamlNode *node, const Schema *schema)
{
    json_t *shown = schema_read_plainly(reader, node, schema);
    Reader for_shell = *reader;
    for_shell.interpolate = substitute_command;
    return shown ? json_pack("{soso*}", "shown", shown, "run",
                             schema_read_plainly(&for_shell, node, schema))
                 : NULL;
}

/* An empty entry is a variable without a value, and not a mapping that has nothing in it. */
static json_t *read_variables(const Reader *reader, const YamlNode *node, const Schema *schema)
{
    json_t *variables = read_keyed(reader, node, schema);
    if (node->kind == YAML_MAPPING)
        EACH (const YamlPair, pair, node->items)
            if (yaml_is_null(pair->value))
                json_object_del(variables, pair->key->text);
    return variables;
}

static bool is_flat_list(const YamlNode *node)
{
    if (node->kind == YAML_SEQUENCE)
        EACH (const YamlNode, item, node->items)
            if (item->kind != YAML_SCALAR)
                return false;
    return node->kind == YAML_SEQUENCE;
}

/* As a plugin expects it: a flat list is joined with commas, and nested values become JSON. */
static json_t *read_setting(const Reader *reader, const YamlNode *node, const Schema *schema)
{
    if (node->kind == YAML_SCALAR) {
        g_autofree char *word = g_ascii_strdown(node->plain ? node->text : "", -1);
        bool yes = g_strv_contains(WORDS("true", "yes", "on"), word);
        if (yes || g_strv_contains(WORDS("false", "no", "off"), word))
            return json_string(yes ? "true" : "false");
    }
    if (node->kind == YAML_SCALAR || yaml_get(node, "from_secret"))
        return schema_read_plainly(reader, node, schema);

    bool flat = is_flat_list(node);
    json_auto_t *value = flat ? json_array() : schema_read(reader, node, NULL);
    EACH (const YamlNode, item, flat ? node->items : NULL)
        json_array_append_new(value, yaml_is_null(item)
                                         ? json_string("")
                                         : schema_read_plainly(reader, item, schema));
    g_autofree char *text =
        flat ? json_join(value, ",") : json_format(value, JSON_COMPACT | JSON_SORT_KEYS);
    return json_string(text);
}

static json_t *parse_bytes(const Reader *reader, const char *text, Position position,
                           const Schema *schema)
{
    int64_t bytes = 0;
    g_autofree char *spelled = g_strconcat(text, g_str_has_suffix(text, "i") ? "B" : "", NULL);
    return size_parse(spelled, &bytes) ? json_integer(bytes)
                                       : reader_refuse(reader, text, position, schema);
}

/* Drone counts in thousandths, so a fraction can only be meant as Kubernetes reads it. */
static json_t *parse_millicores(const Reader *reader, const char *text, Position position,
                                const Schema *schema)
{
    g_autofree char *number = g_strndup(text, strlen(text) - (g_str_has_suffix(text, "m") ? 1 : 0));
    int64_t billionths = 0;
    if (!cpus_parse(number, &billionths))
        return reader_refuse(reader, text, position, schema);
    bool is_cores = strchr(text, '.') && g_str_equal(number, text);
    return json_integer(billionths / (is_cores ? NANO_CPUS / 1000 : NANO_CPUS));
}

/* Returns a container's securityContext. */
static json_t *parse_user(const Reader *reader, const char *text, Position position,
                          const Schema *schema)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", 2);
    json_auto_t *context = json_object();
    for (int i = 0; parts[i]; i++) {
        guint64 id = 0;
        if (!g_str_equal(parts[i], "root") &&
            !g_ascii_string_to_unsigned(parts[i], 10, 0, G_MAXINT32, &id, NULL))
            return reader_refuse(reader, text, position, schema);
        json_put(context, i ? "runAsGroup" : "runAsUser", json_integer((json_int_t)id));
    }
    return g_steal_pointer(&context);
}

static json_t *read_ignored(const Reader *reader, const YamlNode *node, const Schema *schema)
{
    diagnose_warning(reader->diagnostics, node->position, "%s is ignored: %s", reader->key,
                     schema->expects);
    return NULL;
}

/* clang-format off */
#define IGNORED(reason) (&(const Schema){reason, .read = read_ignored})
#define NEEDS(key, ...) (&(const Schema){KEYS(__VA_ARGS__), .required = (key)})
#define SECRET_NAME MATCHING("the name of a secret, in letters, digits, \"-\", \"_\" and \".\"", "(?!\\.)[A-Za-z0-9_.-]{1,253}")
#define FROM_SECRET KEYS({"from_secret", SECRET_NAME}), .required = "from_secret"

static const Schema text = {"text", parse_text};
static const Schema texts = {.item = &text};
static const Schema boolean = {"true or false", parse_boolean};
static const Schema count = {"a whole number", parse_integer, .most = INT32_MAX};
static const Schema bytes = {"a size such as 500MiB", parse_bytes};
static const Schema name = {"up to 253 characters on one line", parse_matching, PATTERN("\\P{Cc}{1,253}")};
static const Schema object_name = {"a name in a-z, 0-9, \"-\" and \".\"", parse_matching, PATTERN(DNS_NAME)};
static const Schema absolute_path = {"an absolute path", parse_matching, PATTERN("(/|[A-Za-z]:|\\\\\\\\)\\P{Cc}*")};
static const Schema label_value = {"a label's value: up to 63 letters, digits, \"-\", \"_\" and \".\"", parse_matching, PATTERN("(" LABEL_WORD ")?")};
static const Schema labels = {"labels such as example.com/disk: ssd", .entry = &label_value, .read = read_variables, PATTERN(LABEL_KEY)};
static const Schema not_in_a_pod = {"a container in a pod has no such setting", .read = read_ignored};

static const Schema globs = {.item = &(const Schema){"a pattern such as release/*", parse_glob}};
static const Schema condition = {KEYS({"include", &globs}, {"exclude", &globs}), .read = read_condition};
static const Schema events = {.item = &(const Schema){"an event such as push", parse_event,
                                                    .choices = WORDS("push", "pull_request", "tag", "promote", "rollback", "cron", "custom")}};
static const Schema event = {KEYS({"include", &events}, {"exclude", &events}), .read = read_condition};
static const Schema statuses = {.item = MATCHING("success or failure", "success|failure|changed?|.*[*?].*")};
static const Schema status = {KEYS({"include", &statuses}, {"exclude", &statuses}), .read = read_condition};
static const Schema conditions = {KEYS(
    {"action", &condition}, {"branch", &condition}, {"cron", &condition}, {"event", &event}, {"instance", &condition},
    {"ref", &condition}, {"repo", &condition}, {"status", &status}, {"target", &condition},
    {"paths", IGNORED("Drone itself needs an extension for it")}
)};

static const Schema environment = {
    "a mapping with names such as GOOS", .read = read_variables, PATTERN(VARIABLE_NAME),
    .entry = &(const Schema){"text, or from_secret: NAME", parse_text, FROM_SECRET},
};
static const Schema settings = {
    "a mapping with names such as repo", .read = read_variables, PATTERN("[A-Za-z0-9_.-]+"),
    .entry = &(const Schema){"text", parse_text, FROM_SECRET, .read = read_setting},
};

static const Schema amounts = {KEYS({"cpu", &(const Schema){"thousandths of a CPU, such as 500", parse_millicores}}, {"memory", &bytes})};

static const Schema step = {
    KEYS(
        {"name", &name},
        {"image", &(const Schema){"an image such as golang:1.22", parse_image}},
        {"commands", LIST_OF(&((const Schema){"a shell command", parse_text, .read = read_command}))},
        {"entrypoint", &texts},
        {"command", &texts},
        {"environment", &environment},
        {"settings", &settings},
        {"when", &conditions},
        {"depends_on", &texts},
        {"detach", &boolean},
        {"failure", &(const Schema){"always, ignore or fast", parse_choice, .choices = WORDS("always", "fail", "ignore", "fast", "fail-fast", "fast-fail")}},
        {"privileged", &boolean},
        {"pull", &(const Schema){"always, if-not-exists or never", parse_choice, .choices = WORDS("default", "always", "if-not-exists", "never"),
                                SYNONYMS({"true", "always"}, {"false", "if-not-exists"}, {"ifnotpresent", "if-not-exists"})}},
        {"resources", BLOCK({"limits", &amounts}, {"requests", &amounts})},
        {"user", &(const Schema){"a number, UID:GID or root, as Kubernetes knows no other names", parse_user}},
        {"group", &count},
        {"working_dir", &absolute_path},
        {"volumes", LIST_OF(NEEDS("path", {"name", &name}, {"path", &absolute_path}, {"sub_path", &text}))},
        {"mem_limit", IGNORED("write resources.limits.memory")},
        {"shell", IGNORED("commands are run by /bin/sh")},
        {"ports", IGNORED("steps and services share one network, and reach every port")},
        {"devices", &not_in_a_pod}, {"dns", &not_in_a_pod}, {"dns_search", &not_in_a_pod}, {"extra_hosts", &not_in_a_pod},
        {"memswap_limit", &not_in_a_pod}, {"network_mode", &not_in_a_pod}, {"shm_size", &not_in_a_pod}
    ),
    .required = "name",
};

static const Schema mounted_object = {KEYS({"name", &object_name}, {"default_mode", &count}, {"optional", &boolean}), .required = "name"};
static const Schema volume = {
    KEYS(
        {"name", &name},
        {"temp", BLOCK({"medium", MATCHING("memory", "(?i)(memory)?")}, {"size_limit", &bytes})},
        {"host", NEEDS("path", {"path", &absolute_path})},
        {"claim", NEEDS("name", {"name", &object_name}, {"read_only", &boolean})},
        {"config_map", &mounted_object},
        {"secret", &mounted_object}
    ),
    .required = "name",
};

static const Schema toleration = {KEYS(
    {"key", MATCHING("the key of a taint", "(" LABEL_KEY ")?")},
    {"operator", MATCHING("Equal or Exists", "Equal|Exists")},
    {"value", &label_value},
    {"effect", MATCHING("NoSchedule, PreferNoSchedule or NoExecute", "(NoSchedule|PreferNoSchedule|NoExecute)?")},
    {"toleration_seconds", &count}
)};

const Schema pipeline_schema = {KEYS(
    {"kind", &text}, {"type", &text}, {"version", &text},
    {"name", &name},
    {"platform", BLOCK({"os", &text}, {"arch", MATCHING("a CPU such as amd64 or arm64", ".+")}, {"variant", &text}, {"version", &text})},
    {"node", &labels},
    {"node_selector", &labels},
    {"node_name", &object_name},
    {"tolerations", LIST_OF(&toleration)},
    {"clone", BLOCK({"disable", &boolean}, {"depth", &count}, {"retries", &count}, {"skip_verify", &boolean}, {"trace", &boolean})},
    {"workspace", BLOCK({"base", &absolute_path}, {"path", MATCHING("a path", "\\P{Cc}*")})},
    {"environment", &environment},
    {"steps", LIST_OF(&step)},
    {"services", LIST_OF(&step)},
    {"volumes", LIST_OF(&volume)},
    {"trigger", &conditions},
    {"depends_on", &texts},
    {"image_pull_secrets", LIST_OF(SECRET_NAME)},
    {"resources", BLOCK({"requests", &amounts})},
    {"service_account_name", &object_name},
    {"host_aliases", LIST_OF(NEEDS("ip", {"ip", &text}, {"hostnames", LIST_OF(&object_name)}))},
    {"dns_config", BLOCK({"nameservers", &texts}, {"searches", &texts}, {"options", LIST_OF(NEEDS("name", {"name", &text}, {"value", &text}))})},
    {"metadata", BLOCK(
        {"labels", &labels},
        {"annotations", &(const Schema){"annotations such as example.com/team: web", .entry = &text, .read = read_variables, PATTERN(LABEL_KEY)}},
        {"namespace", IGNORED("whoever runs the file chooses it, with --namespace")}
    )},
    {"concurrency", IGNORED("one run does not know of another")}
)};
/* clang-format on */
