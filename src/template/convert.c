/* From one kind of value to another. */
#include "base/each.h"
#include "base/text.h"
#include "template/number_internal.h"

const Value *value_as(Evaluation *eval, const Value *value, ValueKind kind)
{
    if (!value || value->kind == kind)
        return value;
    if (kind == VALUE_STRING && value->kind == VALUE_NUMBER)
        return string_take(eval, number_format(value));
    if (kind == VALUE_STRING && value->kind == VALUE_BOOL)
        return string_take(eval, g_strdup(value->truth ? "true" : "false"));
    if (kind == VALUE_NUMBER && value->kind == VALUE_STRING)
        return number_parse(eval, value->text);
    if (kind == VALUE_BOOL && value->kind == VALUE_STRING) {
        bool truth = g_strv_contains(WORDS("true", "1"), value->text);
        if (truth || g_strv_contains(WORDS("false", "0"), value->text))
            return bool_new(eval, truth);
        return evaluation_fail(
            eval, "expected a boolean, not a string other than \"true\" and \"false\"");
    }
    return evaluation_fail(
        eval, "expected %s, not %s%s", value_kind_name(kind), value_kind_name(value->kind),
        kind == VALUE_STRING && value->items ? "; use join() or jsonencode()" : "");
}

/* A place that holds a value, so that the value can be exchanged for its conversion. */
typedef const Value *Slot;

static Value *shallow_copy(Evaluation *eval, const Value *collection)
{
    Value *copy = value_new(eval, collection->kind);
    *copy = *collection;
    copy->items = g_ptr_array_copy(collection->items, NULL, NULL);
    copy->keys = collection->keys ? g_ptr_array_ref(collection->keys) : NULL;
    eval->memory += value_count(copy) * sizeof(Slot);
    return copy;
}

static bool same_layout(const Value *a, const Value *b)
{
    bool same = value_count(a) == value_count(b);
    for (size_t i = 0; same && a->keys && i < value_count(a); i++)
        same = value_compare(value_key(a, i), value_key(b, i)) == 0;
    return same;
}

static bool unify(Evaluation *eval, const GPtrArray *slots);

/* Collections of one layout agree item by item. Otherwise, all their items must. */
static bool unify_collections(Evaluation *eval, const GPtrArray *slots)
{
    const Value *first = *(Slot *)slots->pdata[0];
    bool aligned = true;
    EACH (Slot, slot, slots) {
        aligned &= same_layout(first, *slot);
        *slot = shallow_copy(eval, *slot);
    }
    for (size_t round = 0; round < (aligned ? value_count(first) : 1); round++) {
        g_autoptr(GPtrArray) inner = g_ptr_array_new();
        EACH (Slot, slot, slots)
            for (size_t i = round; i < (aligned ? round + 1 : value_count(*slot)); i++)
                g_ptr_array_add(inner, &(*slot)->items->pdata[i]);
        if (!unify(eval, inner))
            return false;
    }
    return true;
}

static bool unify(Evaluation *eval, const GPtrArray *slots)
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
            return evaluation_fail(eval, "%s and %s have no type in common",
                                   value_kind_name((*slot)->kind), value_kind_name(widest));
        if (!evaluation_step(eval) || !(*slot = value_as(eval, *slot, widest)))
            return false;
    }
    return widest < VALUE_LIST || unify_collections(eval, filled);
}

const Value *value_unify(Evaluation *eval, const Value *collection)
{
    if (!collection)
        return NULL;
    Value *copy = shallow_copy(eval, collection);
    g_autoptr(GPtrArray) slots = g_ptr_array_new();
    for (size_t i = 0; i < value_count(copy); i++)
        g_ptr_array_add(slots, &copy->items->pdata[i]);
    return unify(eval, slots) ? copy : NULL;
}

const Value *value_from_json(Evaluation *eval, const json_t *json)
{
    Value *collection = NULL;
    switch (json_typeof(json)) {
    case JSON_OBJECT:
        collection = map_new(eval);
        JSON_EACH_MEMBER (key, member, json)
            if (!map_put(eval, collection, string_new(eval, key, strlen(key)),
                         value_from_json(eval, member)))
                return NULL;
        return collection;
    case JSON_ARRAY:
        collection = list_new(eval);
        JSON_EACH (item, json)
            if (!list_add(eval, collection, value_from_json(eval, item)))
                return NULL;
        return collection;
    case JSON_STRING:
        return string_new(eval, json_string_value(json), json_string_length(json));
    case JSON_INTEGER:
        return number_from_integer(eval, json_integer_value(json));
    case JSON_REAL:
        return number_from_double(eval, json_real_value(json));
    case JSON_NULL:
        return value_new(eval, VALUE_NULL);
    default:
        return bool_new(eval, json_is_true(json));
    }
}
