#include "document/deferred.h"

#include "base/each.h"
#include "base/text.h"

typedef struct {
    json_t *keys; /* from the top of the file down to the value, or to the list that holds it */
    Position position;
    Diagnostics *problems;
} Value;

struct Deferred {
    GPtrArray *values;
    Diagnostics *current; /* for the value being read; reused while it stays empty */
    json_t *parents;      /* as keys */
};

static void value_free(void *data)
{
    Value *value = data;
    json_decref(value->keys);
    diagnostics_free(value->problems);
    g_free(value);
}

Deferred *deferred_new(void)
{
    Deferred *deferred = g_new(Deferred, 1);
    *deferred =
        (Deferred){g_ptr_array_new_with_free_func(value_free), diagnostics_new(), json_object()};
    return deferred;
}

void deferred_free(Deferred *deferred)
{
    if (!deferred)
        return;
    g_ptr_array_unref(deferred->values);
    diagnostics_free(deferred->current);
    json_decref(deferred->parents);
    g_free(deferred);
}

json_t *deferred_read(const Reader *reader, const YamlNode *node, const Schema *schema)
{
    Deferred *deferred = reader->deferred;
    Reader direct = *reader;
    direct.deferred = NULL;
    direct.diagnostics = deferred->current;
    json_t *result = schema_read(&direct, node, schema);
    if (!deferred->current->items->len)
        return result;

    Value *value = g_new(Value, 1);
    *value = (Value){json_array(), node->position, deferred->current};
    for (; reader->outer; reader = reader->outer)
        json_array_insert_new(value->keys, 0, json_string(reader->key));
    g_ptr_array_add(deferred->values, value);
    deferred->current = diagnostics_new();
    return result;
}

void deferred_note_parent(Deferred *deferred, const char *service)
{
    if (deferred)
        json_object_set(deferred->parents, service, json_true());
}

static const char *key_at(const Value *value, size_t depth)
{
    return json_text(json_array_get(value->keys, depth), "");
}

static bool is_replaced(const Value *value, const json_t *model, const Origins *origins)
{
    const json_t *final = model;
    JSON_EACH (key, value->keys)
        final = json_object_get(final, json_string_value(key));
    Position position = origins_of(origins, final);
    return (json_is_string(final) || json_is_number(final)) && position.file &&
           position_compare(position, value->position) != 0;
}

static bool is_used(const Deferred *deferred, const Value *value, const json_t *model,
                    const json_t *unused, const Origins *origins)
{
    const char *section = key_at(value, 0), *name = key_at(value, 1), *key = key_at(value, 2);
    bool decides_use = g_strv_contains(WORDS("", "profiles", "extends"), key);
    if (decides_use || g_strv_contains(WORDS("include", "x-berth"), section) ||
        (g_str_equal(section, "services") && json_object_get(deferred->parents, name)))
        return true;

    const json_t *definition = json_object_get(json_object_get(model, section), name);
    if (!definition || json_object_get(json_object_get(unused, section), name))
        return false;
    if (json_flag(definition, "external") && !g_strv_contains(WORDS("name", "external"), key))
        return false;
    return !is_replaced(value, model, origins);
}

static bool is_extension(const char *key)
{
    return g_str_has_prefix(key, "x-") && !g_str_equal(key, "x-berth");
}

void deferred_report(const Deferred *deferred, const json_t *model, const json_t *unused,
                     const Origins *origins, Diagnostics *diagnostics)
{
    EACH (const Value, value, deferred->values) {
        if (model && !is_used(deferred, value, model, unused, origins))
            continue;
        /* Docker refuses a missing ${A:?} in an x- block too, and files rely on that. */
        bool errors_only = is_extension(key_at(value, 0)) || is_extension(key_at(value, 2));
        EACH (const Diagnostic, problem, value->problems->items)
            if (!errors_only || problem->severity == SEVERITY_ERROR)
                diagnostics_add(diagnostics, problem);
    }
}
