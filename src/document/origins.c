#include "document/origins.h"

struct Origins {
    /* Holds a reference to each value, so that its address is not used again. */
    GHashTable *positions;
};

Origins *origins_new(void)
{
    Origins *origins = g_rc_box_new(Origins);
    origins->positions = g_hash_table_new_full(NULL, NULL, json_release, g_free);
    return origins;
}

Origins *origins_ref(Origins *origins)
{
    return g_rc_box_acquire(origins);
}

static void origins_clear(void *data)
{
    Origins *origins = data;
    g_hash_table_unref(origins->positions);
}

void origins_free(Origins *origins)
{
    if (origins)
        g_rc_box_release_full(origins, origins_clear);
}

json_t *origins_note(Origins *origins, json_t *value, Position position)
{
    if (value && !json_is_boolean(value) && !json_is_null(value))
        g_hash_table_insert(origins->positions, json_incref(value),
                            g_memdup2(&position, sizeof position));
    return value;
}

json_t *origins_copy(Origins *origins, json_t *value, size_t *count)
{
    ++*count;
    if (!json_is_object(value) && !json_is_array(value))
        return json_incref(value);
    json_t *copy = json_is_object(value) ? json_object() : json_array();
    JSON_EACH (item, value)
        json_array_append_new(copy, origins_copy(origins, item, count));
    JSON_EACH_MEMBER (key, member, value)
        json_object_set_new_nocheck(copy, key, origins_copy(origins, member, count));
    Position position = origins_of(origins, value);
    return position_is_known(position) ? origins_note(origins, copy, position) : copy;
}

Position origins_of(const Origins *origins, const json_t *value)
{
    const Position *position = origins ? g_hash_table_lookup(origins->positions, value) : NULL;
    return position ? *position : NOWHERE;
}

Position origins_find(const Origins *origins, const json_t *root, const char *path)
{
    if (root && *path) {
        size_t length = strcspn(path, ".");
        Position inner = origins_find(origins, json_object_getn(root, path, length),
                                      path + length + (path[length] == '.'));
        if (position_is_known(inner))
            return inner;
    }
    return origins_of(origins, root);
}
