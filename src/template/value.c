#include "template/value_internal.h"

enum { VALUE_WEIGHT = 64 };

Value *value_new(Evaluation *eval, ValueKind kind)
{
    Value *value = g_new(Value, 1);
    *value = (Value){kind, .weight = VALUE_WEIGHT};
    g_ptr_array_add(eval->values, value);
    eval->memory += sizeof *value + VALUE_WEIGHT;
    return value;
}

void value_free(void *data)
{
    Value *value = data;
    if (value->kind == VALUE_NUMBER)
        mpfr_clear(value->number);
    g_clear_pointer(&value->items, g_ptr_array_unref);
    g_clear_pointer(&value->keys, g_ptr_array_unref);
    g_free(value->text);
    g_free(value);
}

const Value *bool_new(Evaluation *eval, bool truth)
{
    Value *value = value_new(eval, VALUE_BOOL);
    value->truth = truth;
    return value;
}

const Value *string_new(Evaluation *eval, const char *text, size_t length)
{
    if (!g_utf8_validate_len(text, length, NULL))
        return evaluation_fail(eval, "a string must be UTF-8 text without NUL characters");
    return string_take(eval, g_strndup(text, length));
}

const Value *string_take(Evaluation *eval, char *text)
{
    Value *value = value_new(eval, VALUE_STRING);
    value->text = text;
    if (!g_str_is_ascii(text)) {
        value->text = g_utf8_normalize(text, -1, G_NORMALIZE_NFC);
        g_free(text);
    }
    value->length = strlen(value->text);
    value->weight += value->length;
    eval->memory += value->length;
    return evaluation_allows(eval, value->length) ? value : NULL;
}

Value *list_new(Evaluation *eval)
{
    Value *list = value_new(eval, VALUE_LIST);
    list->items = g_ptr_array_new();
    return list;
}

static bool count_item(Evaluation *eval, Value *collection, const Value *part)
{
    if (!part)
        return false;
    eval->memory += sizeof part;
    collection->weight += part->weight;
    collection->depth = MAX(collection->depth, part->depth + 1);
    if (collection->depth > TEMPLATE_DEPTH_LIMIT)
        return evaluation_halt(eval, "a value is nested deeper than the limit of %d levels",
                               TEMPLATE_DEPTH_LIMIT);
    return evaluation_allows(eval, collection->weight);
}

bool list_add(Evaluation *eval, Value *list, const Value *item)
{
    if (!count_item(eval, list, item))
        return false;
    g_ptr_array_add(list->items, (void *)item);
    return true;
}

bool list_add_all(Evaluation *eval, Value *list, const Value *others)
{
    for (size_t i = 0; others && i < value_count(others); i++)
        if (!list_add(eval, list, value_item(others, i)))
            return false;
    return others;
}

Value *map_new(Evaluation *eval)
{
    Value *map = value_new(eval, VALUE_MAP);
    map->items = g_ptr_array_new();
    map->keys = g_ptr_array_new();
    return map;
}

/* Whether the key is there. `index` is its place either way. */
static bool find_key(const Value *map, const char *key, size_t *index)
{
    size_t low = 0, high = value_count(map);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(value_key(map, middle)->text, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *index = low;
    return low < value_count(map) && g_str_equal(value_key(map, low)->text, key);
}

bool map_put(Evaluation *eval, Value *map, const Value *key, const Value *item)
{
    size_t index = 0;
    if (!count_item(eval, map, key) || !count_item(eval, map, item))
        return false;
    if (find_key(map, key->text, &index)) {
        map->items->pdata[index] = (void *)item;
    } else {
        g_ptr_array_insert(map->keys, (gint)index, (void *)key);
        g_ptr_array_insert(map->items, (gint)index, (void *)item);
    }
    return true;
}

const Value *map_get(const Value *map, const char *key)
{
    size_t index = 0;
    return find_key(map, key, &index) ? value_item(map, index) : NULL;
}

size_t value_count(const Value *value)
{
    return value->items ? value->items->len : 0;
}

const Value *value_item(const Value *value, size_t index)
{
    return value->items->pdata[index];
}

const Value *value_key(const Value *map, size_t index)
{
    return map->keys->pdata[index];
}

int value_compare(const Value *a, const Value *b)
{
    if (a->kind != b->kind)
        return (int)b->kind - (int)a->kind;
    if (a->kind == VALUE_NUMBER)
        return mpfr_cmp(a->number, b->number);
    if (a->kind == VALUE_STRING)
        return strcmp(a->text, b->text);
    int order = a->truth - b->truth ?: (int)value_count(a) - (int)value_count(b);
    for (size_t i = 0; !order && i < value_count(a); i++)
        order = (a->keys ? value_compare(value_key(a, i), value_key(b, i)) : 0)
                    ?: value_compare(value_item(a, i), value_item(b, i));
    return order;
}

const char *value_kind_name(ValueKind kind)
{
    static const char *const names[] = {
        [VALUE_NULL] = "null",       [VALUE_BOOL] = "a boolean", [VALUE_NUMBER] = "a number",
        [VALUE_STRING] = "a string", [VALUE_LIST] = "a list",    [VALUE_MAP] = "a map"};
    return names[kind];
}
