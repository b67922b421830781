/* docker_service: the attributes that have another form in the Engine API, or need a check. */
#include "provider/resources/service/internal.h"

#include "base/text.h"
#include "swarm/spec/platform_list.h"

/* Splits "NAME=VALUE". The value is NULL if there is no "=". */
static char *split_pair(const json_t *item, const char **value)
{
    const char *text = json_text(item, ""), *equals = strchr(text, '=');
    *value = equals ? equals + 1 : NULL;
    return g_strndup(text, strcspn(text, "="));
}

static json_t *pairs_to_map(const json_t *pairs)
{
    json_t *map = json_object();
    JSON_EACH (pair, pairs) {
        const char *value = NULL;
        g_autofree char *name = split_pair(pair, &value);
        if (*name)
            json_object_set_new(map, name, json_string(value ?: ""));
    }
    return map;
}

static json_t *map_to_pairs(const json_t *map)
{
    json_auto_t *pairs = json_array();
    JSON_EACH_MEMBER (name, value, map)
        json_array_append_new(pairs, json_sprintf("%s=%s", name, json_text(value, "")));
    return json_sorted_set(pairs);
}

static json_t *write_environment(const json_t *map, GError **error)
{
    JSON_EACH_MEMBER (name, value, map)
        if (!*name || strchr(name, '=')) {
            fail(error, ERROR_INVALID, "has a name that is empty or holds \"=\"");
            return NULL;
        }
    return map_to_pairs(map);
}

static json_t *write_options(const json_t *pairs, GError **error)
{
    JSON_EACH (pair, pairs)
        if (!strchr(json_text(pair, ""), '=')) {
            fail(error, ERROR_INVALID, "takes texts of the form \"NAME=VALUE\"");
            return NULL;
        }
    return pairs_to_map(pairs);
}

static json_t *write_hosts(const json_t *blocks, G_GNUC_UNUSED GError **error)
{
    json_t *lines = json_array();
    JSON_EACH (block, blocks)
        json_array_append_new(
            lines, json_sprintf("%s %s", json_text(block, "ip"), json_text(block, "host")));
    return lines;
}

static json_t *read_hosts(const json_t *lines)
{
    json_t *blocks = json_array();
    JSON_EACH (line, lines) {
        g_auto(GStrv) words = g_strsplit(json_text(line, ""), " ", 2);
        if (g_strv_length(words) == 2)
            json_array_append_new(blocks, json_pack("{ssss}", "ip", words[0], "host", words[1]));
    }
    return blocks;
}

static json_t *write_ratio(const json_t *value, GError **error)
{
    char *end = NULL;
    double ratio = g_ascii_strtod(json_text(value, ""), &end);
    if (!*end && ratio >= 0 && ratio <= 1)
        return json_real(ratio);
    fail(error, ERROR_INVALID, "must be a number from 0 to 1, not \"%s\"", json_text(value, ""));
    return NULL;
}

static json_t *read_ratio(const json_t *stored)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return json_string(g_ascii_formatd(text, sizeof text, "%.9g", json_number_value(stored)));
}

static json_t *write_preferences(const json_t *labels, G_GNUC_UNUSED GError **error)
{
    json_t *preferences = json_array();
    json_auto_t *sorted = json_sorted_set(labels);
    JSON_EACH (label, sorted)
        json_array_append_new(preferences,
                              json_pack("{s{sO}}", "Spread", "SpreadDescriptor", label));
    return preferences;
}

static json_t *read_preferences(const json_t *stored)
{
    json_t *labels = json_array();
    JSON_EACH (preference, stored)
        json_array_append(labels, json_at(preference, "Spread.SpreadDescriptor"));
    return labels;
}

static const struct {
    const char *attribute, *member;
    bool counted;
} generic_kinds[] = {
    {"discrete_resources_spec", "DiscreteResourceSpec", true},
    {"named_resources_spec", "NamedResourceSpec", false},
};

static json_t *write_generic(const json_t *block, GError **error)
{
    json_auto_t *resources = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(generic_kinds); i++)
        JSON_EACH (pair, json_at(block, generic_kinds[i].attribute)) {
            const char *text = NULL;
            g_autofree char *kind = split_pair(pair, &text);
            gint64 count = 0;
            bool counted = generic_kinds[i].counted;
            if (!text ||
                (counted && !g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, &count, NULL))) {
                fail(error, ERROR_INVALID, "has \"%s\", which is not of the form \"KIND=%s\"",
                     json_text(pair, ""), counted ? "NUMBER" : "NAME");
                return NULL;
            }
            json_array_append_new(
                resources, json_pack("{s{ssso}}", generic_kinds[i].member, "Kind", kind, "Value",
                                     counted ? json_integer(count) : json_string(text)));
        }
    return g_steal_pointer(&resources);
}

static json_t *read_generic(const json_t *stored)
{
    json_t *block = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(generic_kinds); i++)
        JSON_EACH (entry, stored) {
            const json_t *resource = json_at(entry, generic_kinds[i].member);
            g_autofree char *count = json_format(json_at(resource, "Value"), 0);
            if (resource)
                json_array_append_new(json_ensure_array(block, generic_kinds[i].attribute),
                                      json_sprintf("%s=%s", json_text(resource, "Kind"),
                                                   json_text_or(resource, "Value", count)));
        }
    return block;
}

/* A mode without settings is an empty object. */
static json_t *write_mode(const json_t *flag, G_GNUC_UNUSED GError **error)
{
    return json_is_true(flag) ? json_object() : NULL;
}

static json_t *read_mode(G_GNUC_UNUSED const json_t *stored)
{
    return json_true();
}

static json_t *check_condition(const json_t *value, GError **error)
{
    const char *text = json_text(value, "");
    const char *meant = g_strv_contains(WORDS("always", "unless-stopped"), text) ? "any"
                        : g_str_equal(text, "no")                                ? "none"
                                                                                 : NULL;
    if (!meant)
        return json_incref((json_t *)value);
    fail(error, ERROR_INVALID, "\"%s\" is a container's policy; for a service, write \"%s\"", text,
         meant);
    return NULL;
}

static json_t *check_architecture(const json_t *value, GError **error)
{
    g_autofree char *platform = json_text_is(value, "", "unknown")
                                    ? g_strdup("")
                                    : platform_parse(json_text(value, ""), error);
    return platform ? json_incref((json_t *)value) : NULL;
}

const Converter environment_converter = {write_environment, pairs_to_map};
const Converter options_converter = {write_options, map_to_pairs};
const Converter hosts_converter = {write_hosts, read_hosts};
const Converter ratio_converter = {write_ratio, read_ratio};
const Converter preferences_converter = {write_preferences, read_preferences};
const Converter generic_converter = {write_generic, read_generic};
const Converter mode_converter = {write_mode, read_mode};
const Converter condition_converter = {check_condition};
const Converter architecture_converter = {check_architecture};
