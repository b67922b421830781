#include "compose/merge.h"

#include "base/words.h"
#include "compose/marks.h"

static bool same_at(const json_t *a, const json_t *b, const char *key)
{
    return json_same(json_at(a, key), json_at(b, key));
}

bool same_port(const json_t *newer, const json_t *older)
{
    return same_at(newer, older, "protocol") && same_at(newer, older, "published") &&
           (json_at(newer, "published") || same_at(newer, older, "target"));
}

bool same_target(const json_t *newer, const json_t *older)
{
    g_autofree char *own = g_canonicalize_filename(json_text(newer, "target"), "/");
    g_autofree char *other = g_canonicalize_filename(json_text(older, "target"), "/");
    return json_at(newer, "target") && json_at(older, "target") && g_str_equal(own, other);
}

bool same_source_or_target(const json_t *newer, const json_t *older)
{
    g_autofree char *by_default = g_strconcat("/run/secrets/", json_text(older, "source"), NULL);
    const char *target = json_text(newer, "target");
    bool takes_default = !json_at(older, "target") &&
                         (g_str_equal(target, by_default) || json_text_is(older, "source", target));
    return same_at(newer, older, "source") || same_target(newer, older) || takes_default;
}

bool same_host(const json_t *newer, const json_t *older)
{
    const char *entry = json_text(newer, "");
    return strncmp(entry, json_text(older, ""), strcspn(entry, "=") + 1) == 0;
}

bool same_subnet(const json_t *newer, const json_t *older)
{
    return same_at(newer, older, "subnet");
}

void drop_options_of_other_driver(json_t *older, const json_t *newer)
{
    if (json_at(older, "driver") && json_at(newer, "driver") && !same_at(newer, older, "driver"))
        json_object_del(older, "options");
}

void drop_other_content(json_t *older, const json_t *newer)
{
    const char *const *sources = WORDS("file", "content", "environment", "external", "driver");
    for (const char *const *given = sources; *given; given++)
        if (!json_is_blank(mark_inner(json_at(newer, *given))))
            for (const char *const *source = sources; *source; source++)
                json_object_del(older, *source);
}

static bool is_superseded(const json_t *item, const json_t *newer, const Shape *shape)
{
    JSON_EACH (candidate, newer)
        if (json_same(candidate, item) ||
            (shape && shape->supersedes && shape->supersedes(candidate, item)))
            return true;
    return false;
}

static void merge_lists(json_t *older, json_t *newer, const Shape *shape)
{
    for (size_t i = json_array_size(older); i-- > 0;)
        if (is_superseded(json_array_get(older, i), newer, shape))
            json_array_remove(older, i);
    json_array_extend(older, newer);
}

static void merge_mappings(json_t *older, const json_t *newer, const Shape *shape)
{
    if (shape && shape->make_room)
        shape->make_room(older, newer);
    JSON_EACH_MEMBER (key, value, newer) {
        json_t *merged = merge_values(json_incref(json_object_get(older, key)), json_incref(value),
                                      shape_of_member(shape, key));
        if (merged)
            json_object_set_new(older, key, merged);
        else
            json_object_del(older, key);
    }
}

json_t *merge_values(json_t *older, json_t *newer, const Shape *shape)
{
    if (!older || !newer)
        return older ?: newer;

    bool whole = mark_of(older) || mark_of(newer) || (shape && shape->replaced_whole);
    if (!whole && json_is_object(older) && json_is_object(newer)) {
        merge_mappings(older, newer, shape);
    } else if (!whole && json_is_array(older) && json_is_array(newer)) {
        merge_lists(older, newer, shape);
    } else {
        json_decref(older);
        return marks_strip(newer, NULL);
    }
    json_decref(newer);
    return older;
}
