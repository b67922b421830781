#include "swarm/plan/history/known_images.h"

#include "base/bytes.h"
#include "base/each.h"
#include "image/platform.h"
#include "image/reference.h"
#include "swarm/plan/history/record.h"
#include "swarm/spec/owner.h"
#include "swarm/spec/service.h"

static void add(json_t *known, const char *image, json_t *platforms)
{
    if (image && platforms_are_valid(platforms))
        json_object_set(known, image, platforms);
}

static json_t *looked_up(const Snapshot *snapshot)
{
    json_t *known = json_object();
    JSON_EACH_MEMBER (reference, facts, snapshot->images) {
        const char *digest = json_text_or(facts, "Digest", NULL);
        g_autofree char *image = digest ? image_repository_digest(reference, digest) : NULL;
        add(known, image, json_at(facts, "Platforms"));
    }
    return known;
}

static json_t *read_owner(const json_t *config)
{
    g_autoptr(GBytes) bytes = bytes_from_base64(json_text(config, "Spec.Data"));
    size_t size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    return size ? json_parse(text, size) : NULL;
}

static json_t *in_history(const History *history, const char *image)
{
    EACH (Revision, revision, history->revisions) {
        json_t *platforms =
            json_object_get(json_at(history_summary(history, revision), "images"), image);
        if (platforms)
            return platforms;
    }
    return NULL;
}

json_t *known_images_for_record(const Snapshot *snapshot, const char *stack, const History *history,
                                const json_t *specs)
{
    json_t *known = looked_up(snapshot);
    json_auto_t *owner = read_owner(owner_config(snapshot, stack));
    json_auto_t *seen = json_object();
    JSON_EACH_MEMBER (name, spec, specs) {
        const char *pinned = json_text(spec, PATH_IMAGE);
        if (json_object_get(seen, pinned))
            continue;
        json_object_set(seen, pinned, json_true());
        g_autofree char *image = image_repository_digest(pinned, NULL);
        if (image && !json_object_get(known, image))
            add(known, image,
                in_history(history, image) ?: json_object_get(json_at(owner, "images"), image));
    }
    return known;
}

GBytes *known_images_for_owner(const Snapshot *snapshot)
{
    json_auto_t *content = json_pack("{so}", "images", looked_up(snapshot));
    g_autofree char *text = json_format(content, JSON_COMPACT);
    size_t size = strlen(text);
    return size <= kind_data_limit(KIND_CONFIG) ? g_bytes_new(text, size)
                                                : g_bytes_new_static("{}", 2);
}

/* By stack: {"Number", "Parts"}. */
static json_t *newest_records(const Snapshot *cluster)
{
    json_t *newest = json_object();
    JSON_EACH_MEMBER (name, config, cluster->objects[KIND_CONFIG]) {
        int64_t number = g_ascii_strtoll(object_label(config, LABEL_REVISION), NULL, 10);
        if (number <= 0)
            continue;
        json_t *record = json_ensure_object(newest, object_label(config, LABEL_STACK));
        if (number > json_int(record, "Number")) {
            json_put(record, "Number", json_integer(number));
            json_put(record, "Parts", json_object());
        }
        if (number == json_int(record, "Number"))
            json_object_set(json_at(record, "Parts"), object_label(config, LABEL_PART), config);
    }
    return newest;
}

/* Takes over `source`. */
static void add_all(json_t *known, json_t *source)
{
    JSON_EACH_MEMBER (image, platforms, json_at(source, "images"))
        add(known, image, platforms);
    json_decref(source);
}

json_t *known_images_in(const Snapshot *cluster)
{
    json_t *known = json_object();
    JSON_EACH_MEMBER (name, config, cluster->objects[KIND_CONFIG])
        if (object_is_bookkeeping(config) && owner_in(config).project)
            add_all(known, read_owner(config));
    json_auto_t *newest = newest_records(cluster);
    JSON_EACH_MEMBER (stack, record, newest) {
        json_auto_t *summary = record_unpack(json_at(record, "Parts"), false);
        if (json_int(summary, "format") == RECORD_FORMAT)
            add_all(known, json_incref(summary));
    }
    return known;
}
