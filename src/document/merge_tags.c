#include "document/merge_tags.h"

#include "base/text.h"

/* No user's key starts with a control character. */
#define MARK_KEY "\001mark"

json_t *mark_new(Mark mark, json_t *value)
{
    return json_pack("{siso*}", MARK_KEY, (int)mark, "value", value);
}

json_t *mark_advice(json_t *value, const char *advice)
{
    json_t *mark = mark_new(MARK_ADVICE, value);
    json_put(mark, "advice", json_string(advice));
    return mark;
}

Mark mark_of(const json_t *value)
{
    return (Mark)json_integer_value(json_object_get(value, MARK_KEY));
}

json_t *mark_inner(const json_t *value)
{
    return mark_of(value) ? mark_inner(json_object_get(value, "value")) : (json_t *)value;
}

json_t *marks_tags(const json_t *value)
{
    Mark mark = mark_of(value);
    if (mark == MARK_ADVICE)
        return NULL;
    json_t *tags = mark ? mark_new(mark, NULL) : NULL;
    const json_t *members = mark_inner(value);
    JSON_EACH_MEMBER (key, member, members) {
        json_t *inner = json_is_object(member) ? marks_tags(member) : NULL;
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
        if (mark_of(inner))
            json_object_del(older, key);
        else
            tags_apply(inner, json_object_get(older, key));
}

/* Returns what should stand in place of `value`: a part of it, or NULL. */
static json_t *strip(json_t *value, const char *key, Advice *advice)
{
    if (!json_is_object(value) && !json_is_array(value))
        return value;
    Mark mark = mark_of(value);
    if (mark == MARK_ADVICE) {
        if (!advice)
            return value;
        json_array_append(json_ensure_array(advice->uses, key), value);
    }
    value = mark ? mark_inner(value) : value;

    JSON_EACH (item, value)
        strip(item, key, advice);

    const char *name = NULL;
    json_t *member = NULL;
    void *next = NULL;
    json_object_foreach_safe (value, next, name, member) {
        json_t *kept = strip(member, name, advice);
        if (!kept)
            json_object_del(value, name);
        else if (kept != member)
            json_object_set(value, name, kept);
    }
    return value;
}

json_t *marks_strip(json_t *value, Advice *advice)
{
    json_t *kept = json_incref(strip(value, "", advice));
    json_decref(value);
    return kept;
}

void advice_report(const Advice *advice, Diagnostics *diagnostics)
{
    JSON_EACH_MEMBER (key, uses, advice->uses) {
        const json_t *first = json_array_get(uses, 0);
        size_t others = json_array_size(uses) - 1;
        g_autofree char *elsewhere = others ? g_strdup_printf(" (here and in %zu more place%s)",
                                                              others, plural((int64_t)others))
                                            : g_strdup("");
        diagnose_warning(diagnostics, origins_of(advice->origins, first),
                         "Swarm cannot honour \"%s\"%s; %s", key, elsewhere,
                         json_text(first, "advice"));
    }
}
