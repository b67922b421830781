/* From one kind of value to another. */
#include "base/each.h"
#include "base/text.h"
#include "template/number.h"

const Value *value_as(Evaluation *run, const Value *value, ValueKind kind)
{
    if (!value || value->kind == kind)
        return value;
    if (kind == VALUE_STRING && value->kind == VALUE_NUMBER)
        return string_take(run, number_format(value));
    if (kind == VALUE_STRING && value->kind == VALUE_BOOL)
        return string_take(run, g_strdup(value->truth ? "true" : "false"));
    if (kind == VALUE_NUMBER && value->kind == VALUE_STRING)
        return number_parse(run, value->text);
    if (kind == VALUE_BOOL && value->kind == VALUE_STRING) {
        bool truth = g_strv_contains(WORDS("true", "1"), value->text);
        if (truth || g_strv_contains(WORDS("false", "0"), value->text))
            return bool_new(run, truth);
        return run_fail(run, "expected a boolean, not a string other than \"true\" and \"false\"");
    }
    return run_fail(run, "expected %s, not %s%s", value_kind_name(kind),
                    value_kind_name(value->kind),
                    kind == VALUE_STRING && value->items ? "; use join() or jsonencode()" : "");
}

/* A place that holds a value, so that the value can be exchanged for its conversion. */
typedef const Value *Slot;

static Value *shallow_copy(Evaluation *run, const Value *collection)
{
    Value *copy = value_new(run, collection->kind);
    *copy = *collection;
    copy->items = g_ptr_array_copy(collection->items, NULL, NULL);
    copy->keys = collection->keys ? g_ptr_array_ref(collection->keys) : NULL;
    run->memory += value_count(copy) * sizeof(Slot);
    return copy;
}

static bool same_layout(const Value *a, const Value *b)
{
    bool same = value_count(a) == value_count(b);
    for (size_t i = 0; same && a->keys && i < value_count(a); i++)
        same = value_compare(value_key(a, i), value_key(b, i)) == 0;
    return same;
}

static bool unify(Evaluation *run, const GPtrArray *slots);

/* Collections of one layout agree item by item. Otherwise, all their items must. */
static bool unify_collections(Evaluation *run, const GPtrArray *slots)
{
    const Value *first = *(Slot *)slots->pdata[0];
    bool aligned = true;
    EACH (Slot, slot, slots) {
        aligned &= same_layout(first, *slot);
        *slot = shallow_copy(run, *slot);
    }
    for (size_t round = 0; round < (aligned ? value_count(first) : 1); round++) {
        g_autoptr(GPtrArray) inner = g_ptr_array_new();
        EACH (Slot, slot, slots)
            for (size_t i = round; i < (aligned ? round + 1 : value_count(*slot)); i++)
                g_ptr_array_add(inner, &(*slot)->items->pdata[i]);
        if (!unify(run, inner))
            return false;
    }
    return true;
}

static bool unify(Evaluation *run, const GPtrArray *slots)
{
    g_autoptr(GPtrArray) filled = g_ptr_array_new();
    ValueKind widest = VALUE_NULL;
    EACH (Slot, slot, slots) {
        widest = MAX(widest, (*slot)->kind);
        if ((*slot)->kind != VALUE_NULL)
            g_ptr_array_add(filled, slot);
    }
    if (filled->len < 2)
        return true;
    EACH (Slot, slot, filled) {
        if (widest != VALUE_STRING && (*slot)->kind != widest)
            return run_fail(run, "%s and %s have no type in common", value_kind_name((*slot)->kind),
                            value_kind_name(widest));
        if (!run_step(run) || !(*slot = value_as(run, *slot, widest)))
            return false;
    }
    return widest < VALUE_LIST || unify_collections(run, filled);
}

const Value *value_unify(Evaluation *run, const Value *collection)
{
    if (!collection)
        return NULL;
    Value *copy = shallow_copy(run, collection);
    g_autoptr(GPtrArray) slots = g_ptr_array_new();
    for (size_t i = 0; i < value_count(copy); i++)
        g_ptr_array_add(slots, &copy->items->pdata[i]);
    return unify(run, slots) ? copy : NULL;
}

const Value *value_from_json(Evaluation *run, const json_t *json)
{
    Value *collection = NULL;
    switch (json_typeof(json)) {
    case JSON_OBJECT:
        collection = map_new(run);
        JSON_EACH_MEMBER (key, member, json)
            if (!map_put(run, collection, string_new(run, key, strlen(key)),
                         value_from_json(run, member)))
                return NULL;
        return collection;
    case JSON_ARRAY:
        collection = list_new(run);
        JSON_EACH (item, json)
            if (!list_add(run, collection, value_from_json(run, item)))
                return NULL;
        return collection;
    case JSON_STRING:
        return string_new(run, json_string_value(json), json_string_length(json));
    case JSON_INTEGER:
        return number_from_integer(run, json_integer_value(json));
    case JSON_REAL:
        return number_from_double(run, json_real_value(json));
    case JSON_NULL:
        return value_new(run, VALUE_NULL);
    default:
        return bool_new(run, json_is_true(json));
    }
}
