/* Functions on lists. */
#include "template/functions.h"

#include "base/each.h"
#include "template/unicode.h"

enum { RANGE_LIMIT = 1024 }; /* Terraform's */

static const Value *length(const FunctionCall *call)
{
    const Value *value = call->at[0];
    if (value->items)
        return number_from_integer(call->run, (int64_t)value_count(value));
    if (value->kind != VALUE_STRING)
        return run_fail(call->run, "%s has no length", value_kind_name(value->kind));
    g_autoptr(GPtrArray) starts = string_characters(call->run, value);
    return starts ? number_from_integer(call->run, starts->len - 1) : NULL;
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
    return bool_new(call->run, position_of(call->at[0], call->at[1]) >= 0);
}

static const Value *index_of(const FunctionCall *call)
{
    int64_t position = position_of(call->at[0], call->at[1]);
    return position < 0 ? run_fail(call->run, "the list has no such item")
                        : number_from_integer(call->run, position);
}

static const Value *element(const FunctionCall *call)
{
    int64_t count = (int64_t)value_count(call->at[0]);
    if (count == 0)
        return run_fail(call->run, "the list is empty");
    return value_item(call->at[0], (size_t)((call_integer(call, 1) % count + count) % count));
}

static const Value *one(const FunctionCall *call)
{
    if (value_count(call->at[0]) > 1)
        return run_fail(call->run, "the list has more than one item");
    return each_item(call->at[0]->items, 0) ?: value_new(call->run, VALUE_NULL);
}

static const Value *part_of(Evaluation *run, const Value *list, size_t start, size_t end)
{
    Value *part = list_new(run);
    for (size_t i = start; i < end; i++)
        if (!list_add(run, part, value_item(list, i)))
            return NULL;
    return part;
}

static const Value *slice(const FunctionCall *call)
{
    int64_t start = call_integer(call, 1), end = call_integer(call, 2);
    if (start < 0 || start > end || end > (int64_t)value_count(call->at[0]))
        return run_fail(call->run, "start and end must be in order, and from 0 to %zu",
                        value_count(call->at[0]));
    return part_of(call->run, call->at[0], (size_t)start, (size_t)end);
}

static const Value *chunks(const FunctionCall *call)
{
    const Value *list = value_unify(call->run, call->at[0]);
    if (!list || call_integer(call, 1) < 0)
        return run_fail(call->run, "the size cannot be negative");
    size_t count = value_count(list),
           size = (size_t)MIN(call_integer(call, 1), (int64_t)count) ?: count;
    Value *result = list_new(call->run);
    for (size_t i = 0; i < count; i += size)
        if (!list_add(call->run, result, part_of(call->run, list, i, MIN(i + size, count))))
            return NULL;
    return result;
}

static const Value *concat(const FunctionCall *call)
{
    Value *result = list_new(call->run);
    EACH (const Value, list, call->all->items)
        if (!list_add_all(call->run, result, list))
            return NULL;
    return result;
}

static bool add_leaves(Evaluation *run, Value *leaves, const Value *value)
{
    if (value->kind != VALUE_LIST)
        return list_add(run, leaves, value);
    EACH (const Value, item, value->items)
        if (!add_leaves(run, leaves, item))
            return false;
    return true;
}

static const Value *flatten(const FunctionCall *call)
{
    Value *leaves = list_new(call->run);
    return add_leaves(call->run, leaves, call->at[0]) ? leaves : NULL;
}

static const Value *reverse(const FunctionCall *call)
{
    Value *result = list_new(call->run);
    for (size_t i = value_count(call->at[0]); i > 0; i--)
        if (!list_add(call->run, result, value_item(call->at[0], i - 1)))
            return NULL;
    return result;
}

static bool is_blank(const Value *value)
{
    return value->kind == VALUE_NULL || (value->kind == VALUE_STRING && !value->length);
}

static const Value *compact(const FunctionCall *call)
{
    Value *result = list_new(call->run);
    EACH (const Value, item, call->at[0]->items)
        if (!is_blank(item) &&
            !list_add(call->run, result, value_as(call->run, item, VALUE_STRING)))
            return NULL;
    return result;
}

static const Value *coalesce(const FunctionCall *call)
{
    const Value *candidates = value_unify(call->run, call->all);
    EACH (const Value, candidate, candidates ? candidates->items : NULL)
        if (!is_blank(candidate))
            return candidate;
    return run_fail(call->run, "every argument is null or empty");
}

static const Value *coalesce_lists(const FunctionCall *call)
{
    EACH (const Value, list, call->all->items)
        if (value_count(list))
            return list;
    return run_fail(call->run, "every list is empty");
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
    Value *result = list_new(call->run);
    if (!list_add_all(call->run, result, call->at[0]))
        return NULL;
    g_ptr_array_sort(result->items, compare_items);
    return result;
}

/* The variant says whether the result is a set. */
static const Value *distinct(const FunctionCall *call)
{
    const Value *all = concat(call), *items = value_unify(call->run, all);
    if (!items)
        return NULL;
    g_autoptr(GTree) seen = g_tree_new(compare_values);
    Value *result = list_new(call->run);
    EACH (Value, item, items->items) {
        if (!g_tree_lookup(seen, item) && !list_add(call->run, result, item))
            return NULL;
        g_tree_insert(seen, item, item);
    }
    result->is_set = call->function->variant;
    if (result->is_set)
        g_ptr_array_sort(result->items, compare_items);
    return result;
}

/* The variant is the truth of an item that settles the answer. */
static const Value *quantify(const FunctionCall *call)
{
    bool decisive = call->function->variant;
    EACH (const Value, item, call->at[0]->items) {
        const Value *answer = item->kind == VALUE_NULL ? bool_new(call->run, false)
                                                       : value_as(call->run, item, VALUE_BOOL);
        if (!answer || answer->truth == decisive)
            return answer;
    }
    return bool_new(call->run, !decisive);
}

static const Value *range(const FunctionCall *call)
{
    Evaluation *run = call->run;
    if (call->count > 3)
        return run_fail(run, "there are at most three arguments: start, end and step");
    const Value *next = call->count > 1 ? call->at[0] : number_from_integer(run, 0);
    const Value *end = call->at[call->count > 1];
    int direction = value_compare(end, next) < 0 ? -1 : 1;
    const Value *step = call->count > 2 ? call->at[2] : number_from_integer(run, direction);
    if (value_compare(end, next) != 0 && mpfr_sgn(step->number) != direction)
        return run_fail(run, "the step does not lead from the start to the end");

    Value *numbers = list_new(run);
    for (; next && value_compare(end, next) * direction > 0;
         next = number_compute(run, mpfr_add, next, step))
        if (value_count(numbers) == RANGE_LIMIT || !list_add(run, numbers, next))
            return run_fail(run, "a range has at most %d numbers", RANGE_LIMIT);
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
