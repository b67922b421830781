#include "base/text_set.h"

#include "base/each.h"
#include "base/text.h"

#include <stdlib.h>

struct TextSet {
    GPtrArray *texts; /* sorted; none starts with another, so at most one matches at any place */
    bool starts[256]; /* by first byte */
};

typedef struct {
    const char *bytes;
    size_t size;
} Rest;

TextSet *text_set_new(const GPtrArray *texts, size_t shortest)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    EACH (char, text, texts)
        if (strlen(text) >= shortest)
            g_ptr_array_add(sorted, text);
    g_ptr_array_sort(sorted, text_compare_items);

    TextSet *set = g_new0(TextSet, 1);
    set->texts = g_ptr_array_new_with_free_func(g_free);
    const char *last = NULL;
    EACH (const char, text, sorted)
        if (!last || !g_str_has_prefix(text, last)) {
            g_ptr_array_add(set->texts, g_strdup(text));
            set->starts[(guchar)*text] = true;
            last = text;
        }
    return set;
}

void text_set_free(TextSet *set)
{
    if (!set)
        return;
    g_ptr_array_unref(set->texts);
    g_free(set);
}

/* 0 if the rest starts with the text. */
static int compare_start(const void *key, const void *item)
{
    const Rest *rest = key;
    const char *text = *(char *const *)item;
    for (size_t i = 0; text[i]; i++) {
        if (i == rest->size)
            return -1;
        if (rest->bytes[i] != text[i])
            return (guchar)rest->bytes[i] - (guchar)text[i];
    }
    return 0;
}

bool text_set_occurs_in(const TextSet *set, const char *bytes, size_t size)
{
    for (size_t at = 0; set->texts->len && at < size; at++)
        if (set->starts[(guchar)bytes[at]] &&
            bsearch(&(Rest){bytes + at, size - at}, set->texts->pdata, set->texts->len,
                    sizeof(char *), compare_start))
            return true;
    return false;
}
