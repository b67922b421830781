/* Functions on lists. */
#include "template/functions_internal.h"

#include "base/each.h"
#include "template/unicode_internal.h"

enum { RANGE_LIMIT = 1024 }; /* Terraform's */

static const Value *length(const FunctionCall *call)
{
    const Value *value = call->at[0];
    if (value->items)
        return number_from_integer(call->eval, (int64_t)value_count(value));
    if (value->kind != VALUE_STRING)
        return evaluation_fail(call->eval, "%s has no length", value_kind_name(value->kind));
    g_autoptr(GPtrArray) starts = string_characters(call->eval, value);
    return starts ? number_from_integer(call->eval, starts->len - 1) : NULL;
}

static int64_t position_of(const Value *list, const Value *wanted)
{
    EACH (const Value, item, list->items)
        if (value_compare(item, wanted) == 0)
            return item_index;
    return -1;
}

static const Value *contains(const FunctionCall *call)
{
    return bool_new(call->eval, position_of(call->at[0], call->at[1]) >= 0);
}

static const Value *index_of(const FunctionCall *call)
{
    int64_t position = position_of(call->at[0], call->at[1]);
    return position < 0 ? evaluation_fail(call->eval, "the list has no such item")
                        : number_from_integer(call->eval, position);
}

static const Value *element(const FunctionCall *call)
{
    int64_t count = (int64_t)value_count(call->at[0]);
    if (count == 0)
        return evaluation_fail(call->eval, "the list is empty");
    return value_item(call->at[0], (size_t)((call_integer(call, 1) % count + count) % count));
}

static const Value *one(const FunctionCall *call)
{
    if (value_count(call->at[0]) > 1)
        return evaluation_fail(call->eval, "the list has more than one item");
    return each_item(call->at[0]->items, 0) ?: value_new(call->eval, VALUE_NULL);
}

static const Value *part_of(Evaluation *eval, const Value *list, size_t start, size_t end)
{
    Value *part = list_new(eval);
    for (size_t i = start; i < end; i++)
        if (!list_add(eval, part, value_item(list, i)))
            return NULL;
    return part;
}

static const Value *slice(const FunctionCall *call)
{
    int64_t start = call_integer(call, 1), end = call_integer(call, 2);
    if (start < 0 || start > end || end > (int64_t)value_count(call->at[0]))
        return evaluation_fail(call->eval, "start and end must be in order, and from 0 to %zu",
                               value_count(call->at[0]));
    return part_of(call->eval, call->at[0], (size_t)start, (size_t)end);
}

static const Value *chunks(const FunctionCall *call)
{
    const Value *list = value_unify(call->eval, call->at[0]);
    if (!list || call_integer(call, 1) < 0)
        return evaluation_fail(call->eval, "the size cannot be negative");
    size_t count = value_count(list),
           size = (size_t)MIN(call_integer(call, 1), (int64_t)count) ?: count;
    Value *result = list_new(call->eval);
    for (size_t i = 0; i < count; i += size)
        if (!list_add(call->eval, result, part_of(call->eval, list, i, MIN(i + size, count))))
            return NULL;
    return result;
}

static const Value *concat(const FunctionCall *call)
{
    Value *result = list_new(call->eval);
    EACH (const Value, list, call->all->items)
        if (!list_add_all(call->eval, result, list))
            return NULL;
    return result;
}

static bool add_leaves(Evaluation *eval, Value *leaves, const Value *value)
{
    if (value->kind != VALUE_LIST)
        return list_add(eval, leaves, value);
    EACH (const Value, item, value->items)
        if (!add_leaves(eval, leaves, item))
            return false;
    return true;
}

static const Value *flatten(const FunctionCall *call)
{
    Value *leaves = list_new(call->eval);
    return add_leaves(call->eval, leaves, call->at[0]) ? leaves : NULL;
}

static const Value *reverse(const FunctionCall *call)
{
    Value *result = list_new(call->eval);
    for (size_t i = value_count(call->at[0]); i > 0; i--)
        if (!list_add(call->eval, result, value_item(call->at[0], i - 1)))
            return NULL;
    return result;
}

static bool is_blank(const Value *value)
{
    return value->kind == VALUE_NULL || (value->kind == VALUE_STRING && !value->length);
}

static const Value *compact(const FunctionCall *call)
{
    Value *result = list_new(call->eval);
    EACH (const Value, item, call->at[0]->items)
        if (!is_blank(item) &&
            !list_add(call->eval, result, value_as(call->eval, item, VALUE_STRING)))
            return NULL;
    return result;
}

static const Value *coalesce(const FunctionCall *call)
{
    const Value *candidates = value_unify(call->eval, call->all);
    EACH (const Value, candidate, candidates ? candidates->items : NULL)
        if (!is_blank(candidate))
            return candidate;
    return evaluation_fail(call->eval, "every argument is null or empty");
}

static const Value *coalesce_lists(const FunctionCall *call)
{
    EACH (const Value, list, call->all->items)
        if (value_count(list))
            return list;
    return evaluation_fail(call->eval, "every list is empty");
}

static int compare_values(const void *a, const void *b)
{
    return value_compare(a, b);
}

static int compare_items(const void *a, const void *b)
{
    return value_compare(*(const Value *const *)a, *(const Value *const *)b);
}

static const Value *sort(const FunctionCall *call)
{
    Value *result = list_new(call->eval);
    if (!list_add_all(call->eval, result, call->at[0]))
        return NULL;
    g_ptr_array_sort(result->items, compare_items);
    return result;
}

/* The variant says whether the result is a set. */
static const Value *distinct(const FunctionCall *call)
{
    const Value *all = concat(call), *items = value_unify(call->eval, all);
    if (!items)
        return NULL;
    g_autoptr(GTree) seen = g_tree_new(compare_values);
    Value *result = list_new(call->eval);
    EACH (Value, item, items->items) {
        if (!g_tree_lookup(seen, item) && !list_add(call->eval, result, item))
            return NULL;
        g_tree_insert(seen, item, item);
    }
    result->is_set = call->function->variant;
    if (result->is_set)
        g_ptr_array_sort(result->items, compare_items);
    return result;
}

/* The variant is the boolean that decides the result as soon as one item has it. */
static const Value *quantify(const FunctionCall *call)
{
    bool decisive = call->function->variant;
    EACH (const Value, item, call->at[0]->items) {
        const Value *answer = item->kind == VALUE_NULL ? bool_new(call->eval, false)
                                                       : value_as(call->eval, item, VALUE_BOOL);
        if (!answer || answer->truth == decisive)
            return answer;
    }
    return bool_new(call->eval, !decisive);
}

static const Value *range(const FunctionCall *call)
{
    Evaluation *eval = call->eval;
    if (call->count > 3)
        return evaluation_fail(eval, "there are at most three arguments: start, end and step");
    const Value *next = call->count > 1 ? call->at[0] : number_from_integer(eval, 0);
    const Value *end = call->at[call->count > 1];
    int direction = value_compare(end, next) < 0 ? -1 : 1;
    const Value *step = call->count > 2 ? call->at[2] : number_from_integer(eval, direction);
    if (value_compare(end, next) != 0 && mpfr_sgn(step->number) != direction)
        return evaluation_fail(eval, "the step does not lead from the start to the end");

    Value *numbers = list_new(eval);
    for (; next && value_compare(end, next) * direction > 0;
         next = number_compute(eval, mpfr_add, next, step))
        if (value_count(numbers) == RANGE_LIMIT || !list_add(eval, numbers, next))
            return evaluation_fail(eval, "a range has at most %d numbers", RANGE_LIMIT);
    return next ? numbers : NULL;
}

const Function list_functions[] = {
    {"alltrue", "l", quantify, false},
    {"anytrue", "l", quantify, true},
    {"chunklist", "li", chunks},
    {"coalesce", "vv*", coalesce},
    {"coalescelist", "ll*", coalesce_lists},
    {"compact", "l", compact},
    {"concat", "ll*", concat},
    {"contains", "lv", contains},
    {"distinct", "l", distinct, false},
    {"element", "li", element},
    {"flatten", "l", flatten},
    {"index", "la", index_of},
    {"length", "a", length},
    {"one", "l", one},
    {"range", "nn*", range},
    {"reverse", "l", reverse},
    {"setunion", "ll*", distinct, true},
    {"slice", "lii", slice},
    {"sort", "L", sort},
    {"toset", "l", distinct, true},
    {0},
};
