#include "swarm/spec/constraint.h"

#include "base/ip.h"
#include "base/text.h"
#include "swarm/spec/platform_list.h"

typedef struct {
    const char *key; /* one that ends in a dot is followed by a label's name */
    const char *path;
} NodeKey;

static const NodeKey node_keys[] = {
    {"node.id", "ID"},
    {"node.hostname", "Description.Hostname"},
    {"node.ip", "Status.Addr"},
    {"node.role", "Spec.Role"},
    {CONSTRAINT_OS, "Description.Platform.OS"},
    {CONSTRAINT_ARCH, "Description.Platform.Architecture"},
    {"node.labels.", "Spec.Labels"},
    {"engine.labels.", "Description.Engine.Labels"},
};

static const NodeKey *find_key(const char *key)
{
    for (size_t i = 0; i < G_N_ELEMENTS(node_keys); i++) {
        size_t length = strlen(node_keys[i].key);
        bool is_prefix = node_keys[i].key[length - 1] == '.';
        if (g_ascii_strncasecmp(key, node_keys[i].key, length) == 0 &&
            is_prefix == (key[length] != '\0'))
            return &node_keys[i];
    }
    return NULL;
}

static bool holds_only(const char *text, const char *punctuation)
{
    for (const char *c = text; *c; c++)
        if (!g_ascii_isalnum(*c) && !strchr(punctuation, *c))
            return false;
    return *text != '\0';
}

Constraint *constraint_parse(const char *text, GError **error)
{
    const char *sign = strstr(text, "==") ?: strstr(text, "!=");
    if (!sign) {
        fail(error, ERROR_INVALID, "the constraint \"%s\" needs \"==\" or \"!=\"", text);
        return NULL;
    }
    g_autoptr(Constraint) constraint = g_new(Constraint, 1);
    char *key = constraint->key = g_strstrip(g_strndup(text, (size_t)(sign - text)));
    constraint->equal = *sign == '=';
    constraint->value = g_strstrip(g_strdup(sign + 2));

    if (!holds_only(key, "-_.") || !key[1] || !(g_ascii_isalpha(*key) || *key == '_')) {
        fail(error, ERROR_INVALID, "the constraint \"%s\" needs a key such as node.role", text);
        return NULL;
    }
    if (!holds_only(constraint->value, ":-_ \t\n\f\r.*()?+[]\\^$|/")) {
        fail(error, ERROR_INVALID,
             "the constraint \"%s\" needs a value, without quotes, commas or \"=\"", text);
        return NULL;
    }
    const NodeKey *known = find_key(key);
    for (size_t i = 0; known && known->key[i]; i++)
        key[i] = known->key[i];
    return g_steal_pointer(&constraint);
}

void constraint_free(Constraint *constraint)
{
    if (!constraint)
        return;
    g_free(constraint->key);
    g_free(constraint->value);
    g_free(constraint);
}

char *constraint_normalize(const char *text)
{
    g_autoptr(Constraint) constraint = constraint_parse(text, NULL);
    if (!constraint)
        return g_strdup(text);
    g_autofree char *value = g_ascii_strdown(constraint->value, -1);
    return g_strconcat(constraint->key, constraint->equal ? "==" : "!=", value, NULL);
}

bool constraint_key_is_known(const Constraint *constraint)
{
    return find_key(constraint->key) != NULL;
}

char *constraint_key_hint(const Constraint *constraint)
{
    const char *last = strrchr(constraint->key, '.');
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
    Guess guess = {.written = constraint->key};
    for (size_t i = 0; i < G_N_ELEMENTS(node_keys); i++) {
        const char *key = node_keys[i].key;
        char *candidate =
            g_strconcat(key, last && g_str_has_suffix(key, ".") ? last + 1 : "", NULL);
        g_ptr_array_add(candidates, candidate);
        guess_consider(&guess, candidate);
    }
    return guess_hint(&guess);
}

const char *constraint_node_value(const Constraint *constraint, const json_t *node)
{
    const NodeKey *known = find_key(constraint->key);
    if (!known)
        return NULL;
    const char *label = constraint->key + strlen(known->key);
    const json_t *value = json_at(node, known->path);
    return json_text(*label ? json_object_get(value, label) : value, "");
}

int address_within(const char *address, const char *range)
{
    Prefix outer, inner;
    if (!prefix_parse(range, &outer) && !ip_parse(range, &outer))
        return -1;
    return ip_parse(address, &inner) && prefix_contains(&outer, &inner);
}

bool constraint_admits(const Constraint *constraint, const json_t *node)
{
    const char *value = constraint_node_value(constraint, node);
    if (!value)
        return false;
    if (g_str_equal(constraint->key, "node.ip"))
        return address_within(value, constraint->value) == constraint->equal;
    return (g_ascii_strcasecmp(value, constraint->value) == 0) == constraint->equal;
}

bool constraints_admit(const json_t *constraints, const json_t *node)
{
    JSON_EACH (text, constraints) {
        g_autoptr(Constraint) constraint = constraint_parse(json_text(text, ""), NULL);
        if (constraint && !constraint_admits(constraint, node))
            return false;
    }
    return true;
}

json_t *constraint_respell(const char *text, const json_t *nodes)
{
    g_autoptr(Constraint) constraint = constraint_parse(text, NULL);
    json_auto_t *machines = constraint && g_str_equal(constraint->key, CONSTRAINT_ARCH)
                                ? platform_machines(constraint->value, nodes)
                                : NULL;
    if (!machines)
        return NULL;
    json_auto_t *meant = json_array();
    if (!constraint->equal || json_array_size(machines) == 1) {
        JSON_EACH (machine, machines)
            json_array_append_new(
                meant, json_sprintf(CONSTRAINT_ARCH "%s%s",
                                    constraint->equal ? "==" : "!=", json_text(machine, "")));
    } else {
        /* Constraints have no "or", so to allow several spellings, exclude all the others. */
        JSON_EACH (node, nodes) {
            const char *machine = json_text(node, "Description.Platform.Architecture");
            if (*machine && !json_has_text(machines, machine))
                json_array_append_new(meant, json_sprintf(CONSTRAINT_ARCH "!=%s", machine));
        }
    }
    return json_sorted_set(meant);
}

json_t *constraints_for_nodes(const json_t *constraints, const json_t *nodes)
{
    json_t *list = json_array();
    JSON_EACH (text, constraints) {
        json_auto_t *meant =
            constraint_respell(json_text(text, ""), nodes) ?: json_pack("[O]", text);
        json_array_extend(list, meant);
    }
    return list;
}
