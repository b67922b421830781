#include "serve/events/swarm.h"

#include "base/units.h"
#include "swarm/spec/service.h"

#include <inttypes.h>

/* An update's event has NAME.old and NAME.new for each of these that has changed. */
static const struct {
    const char *name, *path;
} tracked[] = {
    {"image", "Spec." PATH_IMAGE},
    {"replicas", "Spec.Mode.Replicated.Replicas"},
    {"updatestate", "UpdateStatus.State"},
    {"availability", "Spec.Availability"},
};

static json_t *summarize(const char *collection, const json_t *record)
{
    json_t *values = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(tracked); i++) {
        const json_t *value = json_at(record, tracked[i].path);
        json_put(values, tracked[i].name,
                 json_is_integer(value) ? json_sprintf("%" PRId64, json_int(value, ""))
                                        : json_string(json_string_value(value)));
    }
    return json_pack("{ss%sssIso}", "Type", collection, strlen(collection) - 1, "Name",
                     json_text_or(record, "Description.Hostname", object_name(record)), "Version",
                     (json_int_t)object_version(record), "Values", values);
}

static void add_differences(const json_t *before, const json_t *after, json_t *attributes)
{
    JSON_EACH_MEMBER (name, value, json_at(after, "Values")) {
        json_t *old = json_object_get(json_at(before, "Values"), name);
        if (json_same(old, value))
            continue;
        g_autofree char *old_key = g_strconcat(name, ".old", NULL);
        g_autofree char *new_key = g_strconcat(name, ".new", NULL);
        json_object_set(attributes, old_key, old);
        json_object_set(attributes, new_key, value);
    }
}

/* One of the summaries may be NULL. */
static void add_event(EventLog *log, const char *id, const json_t *before, const json_t *after)
{
    json_t *attributes = json_pack("{ss}", "name", json_text(after ?: before, "Name"));
    if (before)
        add_differences(before, after, attributes);
    const char *action = !before ? "create" : after ? "update" : "remove";
    json_int_t now = g_get_real_time() * 1000;
    json_auto_t *event =
        json_pack("{sssss{ssso}sssIsI}", "Type", json_text(after ?: before, "Type"), "Action",
                  action, "Actor", "ID", id, "Attributes", attributes, "scope", "swarm", "time",
                  now / SECOND, "timeNano", now);
    event_log_add(log, event);
}

void swarm_events_add(EventLog *log, json_t *known, const json_t *changes)
{
    /* The first call has what was stored before the start. */
    bool is_news = !json_is_blank(known);
    JSON_EACH_MEMBER (id, entry, changes) {
        const json_t *before = json_object_get(known, id), *record = json_at(entry, "Record");
        const char *collection = json_text(entry, "Collection");
        if (json_is_null(entry) && before) {
            add_event(log, id, before, NULL);
            json_object_del(known, id);
        }
        if (!json_at(record, "Spec") || g_str_equal(collection, "tasks") ||
            (before && json_int(before, "Version") == object_version(record)))
            continue;
        json_t *after = summarize(collection, record);
        if (is_news)
            add_event(log, id, before, after);
        json_object_set_new(known, id, after);
    }
}
