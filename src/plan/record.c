#include "plan/record.h"

#include "base/bytes.h"
#include "base/each.h"
#include "base/units.h"
#include "spec/service.h"

#include <inttypes.h>

#define RECORD_LIMIT (256 * MIB)

enum { STACK_IN_NAME = 32, HASH_IN_NAME = 8 };

typedef struct {
    int64_t number;
    json_t *parts; /* its configs, by their label: "1/2", "2/2" */
    json_t *record;
    bool unpacked;
} Revision;

struct History {
    const char *stack;
    GPtrArray *revisions; /* newest first */
    guint kept;
    Diagnostics *problems;
};

static void revision_free(void *data)
{
    Revision *revision = data;
    json_decref(revision->parts);
    json_decref(revision->record);
    g_free(revision);
}

static int newest_first(const void *a, const void *b)
{
    int64_t left = (*(Revision *const *)a)->number, right = (*(Revision *const *)b)->number;
    return (left < right) - (left > right);
}

History *history_new(const Snapshot *snapshot, const char *stack, Diagnostics *problems)
{
    json_auto_t *by_number = json_object();
    JSON_EACH_MEMBER (name, config, snapshot->objects[KIND_CONFIG]) {
        const char *number = object_label(config, LABEL_REVISION);
        if (*number && object_in_stack(config, stack))
            json_object_set(json_ensure_object(by_number, number), object_label(config, LABEL_PART),
                            config);
    }

    History *history = g_new(History, 1);
    *history =
        (History){stack, g_ptr_array_new_with_free_func(revision_free), RECORDS_KEPT, problems};
    JSON_EACH_MEMBER (number, parts, by_number) {
        Revision *revision = g_new0(Revision, 1);
        revision->number = CLAMP(g_ascii_strtoll(number, NULL, 10), 0, INT32_MAX);
        revision->parts = json_incref(parts);
        g_ptr_array_add(history->revisions, revision);
    }
    g_ptr_array_sort(history->revisions, newest_first);
    return history;
}

void history_free(History *history)
{
    if (!history)
        return;
    g_ptr_array_unref(history->revisions);
    g_free(history);
}

static json_t *unpack(const json_t *parts)
{
    g_autoptr(GByteArray) joined = g_byte_array_new();
    for (size_t i = 1; i <= json_object_size(parts); i++) {
        g_autofree char *label = g_strdup_printf("%zu/%zu", i, json_object_size(parts));
        g_autoptr(GBytes) part =
            bytes_from_base64(json_text(json_object_get(parts, label), "Spec.Data"));
        g_byte_array_append(joined, g_bytes_get_data(part, NULL), (guint)g_bytes_get_size(part));
    }
    g_autoptr(GBytes) packed = g_bytes_new_static(joined->data, joined->len);
    g_autoptr(GBytes) text = bytes_expand(packed, RECORD_LIMIT);
    return text ? json_loadb(g_bytes_get_data(text, NULL), g_bytes_get_size(text), 0, NULL) : NULL;
}

static const json_t *record_of(const History *history, Revision *revision)
{
    if (revision->unpacked)
        return revision->record;
    revision->unpacked = true;
    json_auto_t *record = unpack(revision->parts);
    if (json_int(record, "format") == RECORD_FORMAT)
        revision->record = json_incref(record);
    else
        diagnose_warning(history->problems, NOWHERE,
                         "the record of revision %" PRId64 " is %s; old configs and secrets stay "
                         "until it expires",
                         revision->number,
                         json_int(record, "format") > RECORD_FORMAT ? "from a newer berth"
                                                                    : "damaged");
    return revision->record;
}

void history_mark_drift(History *history, const json_t *service, const GPtrArray *differences)
{
    Revision *last = each_item(history->revisions, 0);
    const json_t *record = service && last ? record_of(history, last) : NULL;
    const json_t *wanted =
        json_object_get(json_at(record, "wanted.services"), object_name(service));
    const json_t *found = json_object_get(json_at(record, "found.services"), object_name(service));

    /* The last apply may have stopped before this service, or Swarm may have undone its update. */
    bool undone = json_at(found, "Spec") &&
                  (object_version(found) == object_version(service) ||
                   g_str_has_prefix(json_text(service, "UpdateStatus.State"), "rollback"));
    EACH (Difference, difference, differences)
        difference->drifted = wanted && !difference_starts_at(difference, wanted) &&
                              !(undone && difference_starts_at(difference, json_at(found, "Spec")));
}

void history_make_room(History *history)
{
    history->kept = RECORDS_KEPT - 1;
}

bool history_note_uses(History *history, Kind kind, json_t *uses)
{
    for (guint i = 0; i < MIN(history->kept, history->revisions->len); i++) {
        const json_t *record = record_of(history, history->revisions->pdata[i]);
        if (!record)
            return false;
        JSON_EACH_MEMBER (name, spec, json_at(record, "wanted.services"))
            service_note_uses(spec, kind, uses);
        JSON_EACH_MEMBER (name, service, json_at(record, "found.services"))
            service_note_uses(json_at(service, "Spec"), kind, uses);
    }
    return true;
}

json_t *history_expired(const History *history, bool all)
{
    json_t *configs = json_array();
    for (guint i = all ? 0 : history->kept; i < history->revisions->len; i++)
        JSON_EACH_MEMBER (label, config, ((Revision *)history->revisions->pdata[i])->parts)
            json_array_append(configs, config);
    return configs;
}

json_t *record_new(const Plan *plan, const json_t *outcome)
{
    const char *stack = plan->desired->stack;
    json_t *record = json_pack("{sisss{s{}s{}}s{s{}s{}}}", "format", RECORD_FORMAT, "stack", stack,
                               "found", "services", "networks", "wanted", "services", "networks");
    JSON_EACH_MEMBER (name, spec, outcome)
        if (g_str_equal(spec_label(spec, LABEL_STACK), stack))
            json_object_set(json_at(record, "wanted.services"), name, spec);
    EACH (const Wanted, network, plan->desired->objects[KIND_NETWORK])
        if (!network->external)
            json_object_set(json_at(record, "wanted.networks"), wanted_name(network),
                            network->spec);

    EACH (const Change, change, plan->changes)
        json_object_set_new(
            json_at(json_at(record, "found"), kind_plural(change->kind)), change->name,
            change->live ? json_pack("{sO*sO}", "Version", json_at(change->live, "Version"), "Spec",
                                     json_at(change->live, "Spec"))
                         : json_null());
    return record;
}

static void part_free(void *data)
{
    RecordPart *part = data;
    json_decref(part->spec);
    g_bytes_unref(part->data);
    g_free(part);
}

/* A long stack name is cut, and a hash keeps it apart from others that start the same. */
static char *name_prefix(const char *stack)
{
    if (strlen(stack) <= STACK_IN_NAME)
        return g_strconcat("berth.", stack, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, stack, -1);
    return g_strdup_printf("berth.%.*s.%.*s", STACK_IN_NAME, stack, HASH_IN_NAME, hash);
}

GPtrArray *history_store(History *history, const json_t *record)
{
    history_make_room(history);
    const Revision *last = each_item(history->revisions, 0);
    g_autofree char *number = g_strdup_printf("%" PRId64, last ? last->number + 1 : 1);
    g_autofree char *prefix = name_prefix(history->stack);
    g_autofree char *text = json_format(record, JSON_COMPACT);
    g_autoptr(GBytes) plain = g_bytes_new_static(text, strlen(text));
    g_autoptr(GBytes) packed = bytes_compress(plain);

    size_t size = g_bytes_get_size(packed), room = kind_data_limit(KIND_CONFIG);
    size_t count = (size + room - 1) / room;
    GPtrArray *parts = g_ptr_array_new_with_free_func(part_free);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *label = g_strdup_printf("%zu/%zu", i + 1, count);
        RecordPart *part = g_new(RecordPart, 1);
        part->data = g_bytes_new_from_bytes(packed, i * room, MIN(room, size - i * room));
        part->spec = json_pack("{so}", "Name",
                               i ? json_sprintf("%s.r%s.%zu", prefix, number, i + 1)
                                 : json_sprintf("%s.r%s", prefix, number));
        spec_set_label(part->spec, LABEL_STACK, history->stack);
        spec_set_label(part->spec, LABEL_FORMAT, LABELS_FORMAT);
        spec_set_label(part->spec, LABEL_REVISION, number);
        spec_set_label(part->spec, LABEL_PART, label);
        g_ptr_array_add(parts, part);
    }
    return parts;
}
