#include "serve/events/filter.h"

#include "image/reference.h"

#include <string.h>

typedef bool Match(const json_t *event, const char *filter, const char *value);

static bool has_type(const json_t *event, G_GNUC_UNUSED const char *filter, const char *value)
{
    return json_text_is(event, "Type", value);
}

static bool has_scope(const json_t *event, const char *filter, const char *value)
{
    return json_text_is(event, filter, value);
}

/* An action may have details, as in "health_status: healthy". */
static bool has_action(const json_t *event, G_GNUC_UNUSED const char *filter, const char *value)
{
    const char *action = json_text(event, "Action");
    return g_str_has_prefix(action, value) && strchr(":", action[strlen(value)]);
}

static bool has_label(const json_t *event, G_GNUC_UNUSED const char *filter, const char *value)
{
    size_t length = strcspn(value, "=");
    const json_t *label = json_object_getn(json_at(event, "Actor.Attributes"), value, length);
    return label && (!value[length] || json_text_is(label, "", value + length + 1));
}

static bool is_object(const json_t *event, const char *type, const char *value)
{
    return json_text_is(event, "Type", type) &&
           (g_str_has_prefix(json_text(event, "Actor.ID"), value) ||
            g_str_has_prefix(json_text(event, "Actor.Attributes.name"), value));
}

/* A name without a tag stands for all of its tags. */
static bool has_image(const json_t *event, const char *type, const char *value)
{
    bool of_image = json_text_is(event, "Type", type);
    g_autofree char *name = image_normalize(
        json_text(event, of_image ? "Actor.Attributes.name" : "Actor.Attributes.image"));
    g_autofree char *wanted = image_normalize(value);
    return g_str_equal(name, wanted) || (of_image && json_text_is(event, "Actor.ID", value)) ||
           (g_str_has_prefix(name, value) && strchr(":@", name[strlen(value)]));
}

static Match *find_match(const char *filter)
{
    static const struct {
        const char *name;
        Match *match;
    } matches[] = {
        {"config", is_object},  {"container", is_object}, {"daemon", is_object},
        {"event", has_action},  {"image", has_image},     {"label", has_label},
        {"network", is_object}, {"node", is_object},      {"plugin", is_object},
        {"scope", has_scope},   {"secret", is_object},    {"service", is_object},
        {"type", has_type},     {"volume", is_object},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(matches); i++)
        if (g_str_equal(matches[i].name, filter))
            return matches[i].match;
    return NULL;
}

bool event_filters_check(const json_t *filters, Refusal *refusal)
{
    JSON_EACH_MEMBER (name, values, filters)
        if (!find_match(name) || !json_is_array(values))
            return refuse_invalid(refusal, "", "events have no filter \"%s\" that takes this",
                                  name);
    return true;
}

bool event_filters_pass(const json_t *filters, const json_t *event)
{
    JSON_EACH_MEMBER (name, values, filters) {
        Match *match = find_match(name);
        size_t matched = 0;
        JSON_EACH (value, values)
            matched += match(event, name, json_text(value, ""));
        if (matched < json_array_size(values) && (!matched || match == has_label))
            return false;
    }
    return true;
}
