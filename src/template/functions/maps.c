/* Functions on maps. */
#include "template/functions_internal.h"

#include "base/each.h"

static const Value *list_of(Evaluation *eval, const GPtrArray *values)
{
    Value *list = list_new(eval);
    EACH (const Value, value, values)
        if (!list_add(eval, list, value))
            return NULL;
    return list;
}

static const Value *keys(const FunctionCall *call)
{
    return list_of(call->eval, call->at[0]->keys);
}

static const Value *values(const FunctionCall *call)
{
    return list_of(call->eval, call->at[0]->items);
}

static const Value *lookup(const FunctionCall *call)
{
    const Value *found = map_get(call->at[0], call->at[1]->text) ?: each_item(call->all->items, 2);
    return found ?: evaluation_fail(call->eval, "the map has no such key, and there is no default");
}

static const Value *merge(const FunctionCall *call)
{
    Value *merged = map_new(call->eval);
    EACH (const Value, map, call->all->items) {
        if (map->kind != VALUE_NULL && !value_as(call->eval, map, VALUE_MAP))
            return NULL;
        EACH (const Value, key, map->keys)
            if (!map_put(call->eval, merged, key, value_item(map, key_index)))
                return NULL;
    }
    return merged;
}

static const Value *zip(const FunctionCall *call)
{
    if (value_count(call->at[0]) != value_count(call->at[1]))
        return evaluation_fail(call->eval, "the lists differ in length");
    Value *map = map_new(call->eval);
    EACH (const Value, key, call->at[0]->items)
        if (!map_put(call->eval, map, key, value_item(call->at[1], key_index)))
            return NULL;
    return map;
}

const Function map_functions[] = {
    {"keys", "m", keys},     {"lookup", "msv?", lookup}, {"merge", "v*", merge},
    {"values", "m", values}, {"zipmap", "Ll", zip},      {0},
};
