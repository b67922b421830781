#include "swarm/plan/image_change.h"

ImageChange *image_change_new(const char *name, Action action)
{
    ImageChange *change = g_rc_box_new(ImageChange);
    *change = (ImageChange){g_strdup(name), action,        json_array(),
                            json_object(),  json_object(), json_object()};
    return change;
}

ImageChange *image_change_ref(ImageChange *change)
{
    return g_rc_box_acquire(change);
}

static void clear(void *data)
{
    ImageChange *change = data;
    g_free(change->name);
    json_decref(change->notes);
    json_decref(change->builds);
    json_decref(change->copies);
    json_decref(change->tags);
}

void image_change_free(ImageChange *change)
{
    g_rc_box_release_full(change, clear);
}

static void add_fields(ReportChange *reported, const char *key, const json_t *entries)
{
    JSON_EACH_MEMBER (entry, phrase, entries)
        report_add_field(reported, (ReportField){key, key, g_strdup(entry),
                                                 .after = g_strdup(json_text(phrase, ""))});
}

ReportChange *image_change_report(const ImageChange *change)
{
    ReportChange *reported = report_change_new("image", change->name, change->action);
    reported->object = g_strdup(change->name);
    json_auto_t *platforms = json_sorted_keys(change->builds);
    reported->platforms = json_to_strv(platforms);
    JSON_EACH (note, change->notes)
        report_add_note(reported, "%s", json_string_value(note));
    add_fields(reported, "build", change->builds);
    add_fields(reported, "copy", change->copies);
    add_fields(reported, "tag", change->tags);
    return reported;
}
