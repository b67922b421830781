#include "document/merge_tags.h"

/* No user's key starts with a control character. */
#define TAG_KEY "\001tag"

json_t *tag_new(MergeTag tag, json_t *value)
{
    return json_pack("{siso*}", TAG_KEY, (int)tag, "value", value);
}

json_t *tag_feature(json_t *value, const char *feature)
{
    json_t *tag = tag_new(TAG_FEATURE, value);
    json_put(tag, "feature", json_string(feature));
    return tag;
}

MergeTag tag_of(const json_t *value)
{
    return (MergeTag)json_integer_value(json_object_get(value, TAG_KEY));
}

json_t *tag_inner(const json_t *value)
{
    return tag_of(value) ? tag_inner(json_object_get(value, "value")) : (json_t *)value;
}

json_t *tags_collect(const json_t *value)
{
    MergeTag tag = tag_of(value);
    if (tag == TAG_FEATURE)
        return NULL;
    json_t *tags = tag ? tag_new(tag, NULL) : NULL;
    const json_t *members = tag_inner(value);
    JSON_EACH_MEMBER (key, member, members) {
        json_t *inner = json_is_object(member) ? tags_collect(member) : NULL;
        if (!inner)
            continue;
        tags = tags ?: json_object();
        json_object_set_new(tags, key, inner);
    }
    return tags;
}

void tags_apply(const json_t *tags, json_t *older)
{
    JSON_EACH_MEMBER (key, inner, tags)
        if (tag_of(inner))
            json_object_del(older, key);
        else
            tags_apply(inner, json_object_get(older, key));
}

/* Returns what should stand in place of `value`: a part of it, or NULL. */
static json_t *strip(json_t *value, const char *key, json_t *features)
{
    if (!json_is_object(value) && !json_is_array(value))
        return value;
    MergeTag tag = tag_of(value);
    if (tag == TAG_FEATURE) {
        if (!features)
            return value;
        json_array_append(json_ensure_array(features, key), value);
    }
    value = tag ? tag_inner(value) : value;

    JSON_EACH (item, value)
        strip(item, key, features);

    const char *name = NULL;
    json_t *member = NULL;
    void *next = NULL;
    json_object_foreach_safe (value, next, name, member) {
        json_t *kept = strip(member, name, features);
        if (!kept)
            json_object_del(value, name);
        else if (kept != member)
            json_object_set(value, name, kept);
    }
    return value;
}

json_t *tags_strip(json_t *value, json_t *features)
{
    json_t *kept = json_incref(strip(value, "", features));
    json_decref(value);
    return kept;
}

const char *tag_feature_name(const json_t *tagged)
{
    return json_text(tagged, "feature");
}
