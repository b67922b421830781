/*
 * Where `docker stack deploy`, of any release since 20.10, reads the files otherwise than berth.
 *
 * This only takes notes. A plan that takes over a stack shows those of the fields that it changes,
 * so a note may be given wherever the two can differ, without working out Docker's value.
 */
#include "compose/loader.h"

#include "base/each.h"
#include "document/yaml_scalar.h"

#define NO_DOTENV "takes variables from the shell alone, and not from .env or --env-file"
#define DIGITS "0123456789"

/* The keys that lead to a node. The items of a list have the trail of the list. */
typedef struct Trail Trail;
struct Trail {
    const Trail *outer;
    const char *key;
    unsigned depth; /* SECTION for "services" */
};

enum { SECTION = 1, DEFINITION, MEMBER };

typedef struct {
    Loader *loader;
    const Variables *variables;
    Diagnostics *ignored;
    json_t *notes; /* arrays, by section and then by key */
} Survey;

static const Trail *trail_at(const Trail *trail, unsigned depth)
{
    while (trail->depth > depth)
        trail = trail->outer;
    return trail;
}

static bool is_under(const Trail *trail, const char *const *keys)
{
    return trail->depth >= MEMBER && g_strv_contains(keys, trail_at(trail, MEMBER)->key);
}

static json_t *note_new(const Survey *survey, const char *key, const char *why, Position position)
{
    return origins_note(survey->loader->origins, json_pack("{ssss}", "key", key, "why", why),
                        position);
}

static void note(const Survey *survey, const Trail *trail, Position position, const char *why)
{
    g_autoptr(GString) key = g_string_new(NULL);
    for (; trail->depth > DEFINITION; trail = trail->outer)
        g_string_prepend(g_string_prepend(key, key->len ? "." : ""), trail->key);
    if (g_str_equal(key->str, "env_file"))
        g_string_assign(key, "environment");
    if (g_str_equal(key->str, "restart"))
        g_string_assign(key, "deploy.restart_policy");
    json_array_append_new(
        json_ensure_array(json_ensure_object(survey->notes, trail->outer->key), trail->key),
        note_new(survey, key->str, why, position));
}

/* Single values */

static char *expand(const Survey *survey, const YamlNode *node, const Variables *variables)
{
    const Scope scope = {variables, .diagnostics = survey->ignored};
    return interpolate(node->text, &scope) ?: g_strdup("");
}

static const char *judge_variables(const Survey *survey, const YamlNode *node, const char *text)
{
    g_autofree char *dockers = interpolate_as_docker(node->text, survey->loader->environment);
    if (g_str_equal(dockers, text))
        return NULL;
    g_autofree char *by_shell = expand(survey, node, survey->loader->environment);
    return g_str_equal(dockers, by_shell) ? NO_DOTENV
                                          : "reads this \"$\" otherwise: it does not nest ${}, and "
                                            "takes a \"-\" for the start "
                                            "of a default also in $A-b and in ${A:?a-b}";
}

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, DIGITS)];
}

/* Unquoted text that Docker's YAML parser can take for a date or a real, and berth's does not. */
static bool has_other_type(const char *text)
{
    size_t digits = strspn(text, DIGITS);
    return (digits == 4 && text[4] == '-') || (digits >= 20 && !text[digits]);
}

static bool is_blank(const char *text)
{
    json_auto_t *value = yaml_plain_value(text);
    g_autofree char *word = g_ascii_strdown(text, -1);
    return (value && json_is_blank(value)) ||
           g_strv_contains(WORDS("0s", "0.0", "n", "no", "off"), word);
}

static const char *judge_text(const Trail *trail, const char *text, bool literal)
{
    bool is_mode = g_str_equal(trail->key, "mode");
    if (literal && has_other_type(text))
        return "can take this for a date or a number, and spell it otherwise";
    if (is_number(text) && !literal && (is_mode || (*text == '0' && text[1])) &&
        is_under(trail, WORDS("configs", "secrets", "deploy", "healthcheck", "ulimits")))
        return "reads a number from a variable as decimal";
    if (is_number(text) && literal && *text == '0' && is_under(trail, WORDS("ports", "volumes")))
        return "reads a number that starts with 0 as octal";
    if (is_under(trail, WORDS("volumes")) && g_ascii_isalpha(*text) && text[1] == ':')
        return "takes a volume of one letter for a Windows drive";
    if (is_under(trail, WORDS("volumes")) && *text == '~' && !strchr("/:", text[1]))
        return "puts $HOME in for any \"~\"";
    if (is_under(trail, WORDS("extra_hosts")) && strpbrk(text, "=["))
        return "before 25 drops NAME=ADDRESS, and keeps the brackets of an address";
    return NULL;
}

static void survey_scalar(const Survey *survey, const Trail *trail, const YamlNode *node,
                          bool in_list, bool overrides)
{
    bool has_variables = strchr(node->text, '$');
    g_autofree char *expanded = has_variables ? expand(survey, node, survey->variables) : NULL;
    const char *text = expanded ?: node->text;
    const char *why = has_variables ? judge_variables(survey, node, text) : NULL;
    why = why ?: judge_text(trail, text, node->plain && !has_variables);
    if (!why && overrides && is_blank(text))
        why = "can keep an earlier file's value where a later one has false, 0 or nothing";
    if (!why)
        return;
    bool is_assignment = in_list && is_under(trail, WORDS("environment", "labels", "sysctls"));
    g_autofree char *name = g_strndup(node->text, strcspn(node->text, "="));
    const Trail entry = {trail, name, trail->depth + 1};
    note(survey, is_assignment && !strchr(name, '$') ? &entry : trail, node->position, why);
}

/* Keys */

/* Its schema lets these pass, and its loader then leaves them out; some releases, or all. */
static bool is_dropped(const Trail *trail)
{
    static const struct {
        const char *member, *key;
    } dropped[] = {
        {"oom_score_adj", "oom_score_adj"},
        {"networks", "driver_opts"},
        {"volumes", "subpath"},
        {"volumes", "labels"},
        {"volumes", "recursive"},
        {"volumes", "mode"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(dropped); i++)
        if (g_str_equal(trail->key, dropped[i].key) && is_under(trail, WORDS(dropped[i].member)))
            return true;
    return false;
}

/* For a key that an earlier file has too. */
static const char *judge_merge(const Trail *trail, const YamlNode *value)
{
    if (!g_str_equal(trail_at(trail, SECTION)->key, "services"))
        return trail->depth == DEFINITION ? "takes a definition from the last file alone" : NULL;
    bool has_own_rule =
        (trail->depth == MEMBER &&
         is_under(trail, WORDS("command", "entrypoint", "extra_hosts", "dns", "dns_search",
                               "logging", "credential_spec"))) ||
        (trail->depth == MEMBER + 1 && is_under(trail, WORDS("networks", "ulimits"))) ||
        (is_under(trail, WORDS("healthcheck")) && g_str_equal(trail->key, "test"));
    return has_own_rule || value->kind == YAML_SEQUENCE
               ? "merges this with an earlier file's by other rules than Compose"
               : NULL;
}

/* A service that an earlier file has too. `earlier` has the keys that it had there. */
static void survey_override(const Survey *survey, const Trail *trail, const YamlPair *service,
                            const json_t *earlier)
{
    const YamlNode *env_file = yaml_get(service->value, "env_file");
    if (env_file && json_object_get(earlier, "environment"))
        note(survey, &(Trail){trail, "environment", MEMBER}, env_file->position,
             "lets a later file's env_file win over an earlier file's environment");
    for (const char *const *key = WORDS("ports", "configs", "secrets"); *key; key++)
        if (json_object_get(earlier, *key) && !yaml_get(service->value, *key))
            note(survey, &(Trail){trail, *key, MEMBER}, service->key->position,
                 "keeps one entry for each published number or source when it merges files");
}

static void survey_node(const Survey *survey, const Trail *trail, const YamlNode *node,
                        json_t *earlier, bool overrides);

/* `earlier` is a tree of the keys that the files have had so far; NULL if that does not matter. */
static void survey_pair(const Survey *survey, const Trail *outer, const YamlPair *pair,
                        json_t *earlier, bool overrides)
{
    const Trail trail = {outer, pair->key->text, outer->depth + 1};
    if (trail.depth == MEMBER && g_str_has_prefix(trail.key, "x-"))
        return;
    const json_t *repeated = json_object_get(earlier, trail.key);
    const char *why = pair->value->tag     ? "ignores !reset and !override"
                      : pair->merged_later ? "before 28 lets a \"<<\" win over the keys above it"
                      : is_dropped(&trail) ? "can drop this key without a word"
                      : repeated           ? judge_merge(&trail, pair->value)
                                           : NULL;
    if (why)
        note(survey, &trail, pair->key->position, why);
    if (repeated && trail.depth == DEFINITION)
        survey_override(survey, &trail, pair, repeated);
    survey_node(survey, &trail, pair->value,
                earlier ? json_ensure_object(earlier, trail.key) : NULL, overrides || repeated);
}

static void survey_node(const Survey *survey, const Trail *trail, const YamlNode *node,
                        json_t *earlier, bool overrides)
{
    if (node->kind == YAML_SCALAR)
        survey_scalar(survey, trail, node, false, overrides);
    else if (node->kind == YAML_MAPPING)
        EACH (const YamlPair, pair, node->items)
            survey_pair(survey, trail, pair, earlier, overrides);
    else
        EACH (const YamlNode, item, node->items)
            if (item->kind == YAML_SCALAR)
                survey_scalar(survey, trail, item, true, false);
            else
                survey_node(survey, trail, item, NULL, false);
}

static void survey_document(const Survey *survey, const YamlNode *root, bool is_first,
                            json_t *earlier)
{
    for (const char *const *section = SECTIONS; *section; section++) {
        const YamlNode *definitions = yaml_get(root, *section);
        const Trail trail = {NULL, *section, SECTION};
        if (!definitions || definitions->kind != YAML_MAPPING)
            continue;
        EACH (const YamlPair, pair, definitions->items)
            if (is_first)
                survey_pair(survey, &trail, pair,
                            earlier ? json_ensure_object(earlier, *section) : NULL, false);
            else
                note(survey, &(Trail){&trail, pair->key->text, DEFINITION}, pair->key->position,
                     "reads only the first document of a file");
    }
}

/* From the notes to the objects */

static json_t *notes_of(const Survey *survey, const char *section, const char *key)
{
    return json_object_get(json_at(survey->notes, section), key);
}

static json_t *notes_of_service(const Survey *survey, const char *key, const json_t *service)
{
    const Origins *origins = survey->loader->origins;
    json_t *notes = json_array();
    json_array_extend(notes, notes_of(survey, "services", key));

    /* A name with no value, also in an env file, takes its value from the variables. */
    JSON_EACH_MEMBER (name, value, json_at(service, "environment")) {
        const char *known = g_hash_table_lookup(survey->variables->values, name);
        if (!known || !json_text_is(value, "", known) ||
            g_hash_table_contains(survey->loader->environment->values, name))
            continue;
        g_autofree char *entry = g_strconcat("environment.", name, NULL);
        json_array_append_new(notes, note_new(survey, entry, NO_DOTENV,
                                              origins_find(origins, service, "environment")));
    }

    json_auto_t *uses = json_is_blank(survey->notes) ? NULL : selection_uses(service);
    JSON_EACH_MEMBER (section, keys, uses)
        JSON_EACH_MEMBER (used, use, keys) {
            const json_t *first = json_array_get(notes_of(survey, section, used), 0);
            if (first)
                json_array_append_new(notes, note_new(survey, section, json_text(first, "why"),
                                                      origins_of(origins, first)));
        }
    return notes;
}

/* Takes over `notes`. */
static void attach(Desired *desired, Kind kind, const char *name, json_t *notes)
{
    Wanted *wanted = desired_find(desired, kind, name);
    if (wanted && !wanted->divergences && !json_is_blank(notes))
        wanted->divergences = json_incref(notes);
    json_decref(notes);
}

void divergence_note(Loader *loader, const FileSet *set, const json_t *model, Desired *desired)
{
    g_autoptr(Diagnostics) ignored = diagnostics_new();
    json_auto_t *notes = json_object();
    json_auto_t *earlier = json_array_size(set->paths) > 1 ? json_object() : NULL;
    const Survey survey = {loader, set->variables, ignored, notes};
    JSON_EACH (path, set->paths) {
        const GPtrArray *documents = documents_of(loader, path);
        EACH (const YamlNode, root, documents)
            survey_document(&survey, root, root == documents->pdata[0], earlier);
    }

    JSON_EACH_MEMBER (key, service, json_at(model, "services")) {
        g_autofree char *name = g_strconcat(desired->stack, "_", key, NULL);
        attach(desired, KIND_SERVICE, name, notes_of_service(&survey, key, service));
    }
    for (Kind kind = 0; kind < KIND_SERVICE; kind++)
        JSON_EACH_MEMBER (key, definition, json_at(model, kind_plural(kind)))
            attach(desired, kind, json_text(definition, "name"),
                   json_incref(notes_of(&survey, kind_plural(kind), key)));
}
