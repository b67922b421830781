/* A mutator for inputs that are JSON values, since few random edits of their bytes still parse. */
#include "base/json.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t limit);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed);

typedef struct {
    json_t *parent, *value;
    const char *key; /* NULL in an array */
    size_t index;
} Place;

static void collect(json_t *parent, GArray *places)
{
    JSON_EACH (value, parent) {
        g_array_append_val(places, ((Place){parent, value, NULL, value_index}));
        collect(value, places);
    }
    JSON_EACH_MEMBER (key, value, parent) {
        g_array_append_val(places, ((Place){parent, value, key}));
        collect(value, places);
    }
}

static const Place *any_place(const GArray *places, GRand *random)
{
    return &g_array_index(places, Place, g_rand_int(random) % places->len);
}

static json_t *edit_text(const char *text)
{
    char buffer[256] = "";
    size_t size = MIN(g_strlcpy(buffer, text, sizeof buffer), sizeof buffer - 1);
    buffer[LLVMFuzzerMutate((uint8_t *)buffer, size, sizeof buffer - 1)] = '\0';
    return json_string(buffer);
}

static void edit(const GArray *places, GRand *random)
{
    static const char *const oddities[] = {
        "null",
        "true",
        "0",
        "1",
        "3",
        "-1",
        "0.5",
        "\"\"",
        "[]",
        "{}",
        "[null]",
        "[{}]",
        "4294967296",
        "9223372036854775807",
        "-9223372036854775808",
    };
    const Place *place = any_place(places, random), *other = any_place(places, random);
    guint choice = g_rand_int(random) % 4;
    json_auto_t *value = choice == 0
                             ? json_loads(oddities[g_rand_int(random) % G_N_ELEMENTS(oddities)],
                                          JSON_DECODE_ANY, NULL)
                         : choice == 1 ? edit_text(json_text(place->value, ""))
                                       : json_deep_copy(other->value);
    json_auto_t *key = choice == 3 && place->key ? edit_text(place->key) : json_string(place->key);
    if (key)
        json_object_set(place->parent, json_string_value(key), value);
    else if (choice == 3)
        json_array_append_new(place->parent, json_deep_copy(place->value));
    else
        json_array_set(place->parent, place->index, value);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed)
{
    json_auto_t *values = json_array();
    json_error_t end;
    for (size_t at = 0; at < size; at += (size_t)end.position)
        if (json_array_append_new(values, json_loadb((const char *)data + at, size - at,
                                                     JSON_DISABLE_EOF_CHECK, &end)) != 0)
            break;
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    collect(values, places);
    if (!places->len || seed % 16 == 0)
        return LLVMFuzzerMutate(data, size, limit);

    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    edit(places, random);
    g_autoptr(GString) lines = g_string_new(NULL);
    JSON_EACH (value, values) {
        g_autofree char *line = json_format(value, JSON_COMPACT);
        g_string_append_printf(lines, "%s\n", line);
    }
    if (lines->len > limit)
        return size;
    memcpy(data, lines->str, lines->len);
    return lines->len;
}
