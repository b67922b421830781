#include "plan/record.h"

#include "base/bytes.h"
#include "base/each.h"
#include "base/units.h"

#include <inttypes.h>

#define RECORD_LIMIT (256 * MIB)

static void note_change(json_t *record, const Change *change)
{
    json_array_append_new(json_at(record, "changes"),
                          json_pack("{ssssss}", "kind", kind_name(change->kind), "name",
                                    change->name, "action", action_name(change->action)));
    json_t *found = json_at(json_at(record, "found"), kind_plural(change->kind));
    json_object_set_new(found, change->name,
                        change->live
                            ? json_pack("{sO*sO}", "Version", json_at(change->live, "Version"),
                                        "Spec", json_at(change->live, "Spec"))
                            : json_null());
}

json_t *record_new(const Plan *plan, const json_t *outcome)
{
    const Desired *desired = plan->desired;
    json_t *record = json_pack("{sisssssss[]s{s{}s{}}s{s{}s{}s{}}}", "format", RECORD_FORMAT,
                               "stack", desired->stack, "author", plan->options.author ?: "",
                               "cause", plan->options.cause ?: "apply", "changes", "found",
                               "services", "networks", "wanted", "services", "networks", "ignored");
    JSON_EACH_MEMBER (name, spec, outcome)
        if (g_str_equal(spec_label(spec, LABEL_STACK), desired->stack))
            json_object_set(json_at(record, "wanted.services"), name, spec);
    EACH (const Wanted, network, desired->objects[KIND_NETWORK])
        if (!network->external)
            json_object_set(json_at(record, "wanted.networks"), wanted_name(network),
                            network->spec);
    EACH (const Wanted, service, desired->objects[KIND_SERVICE])
        if (!json_is_blank(service->ignored))
            json_object_set(json_at(record, "wanted.ignored"), wanted_name(service),
                            service->ignored);
    EACH (const Change, change, plan->changes)
        note_change(record, change);
    return record;
}

static void part_free(void *data)
{
    RecordPart *part = data;
    json_decref(part->spec);
    g_bytes_unref(part->data);
    g_free(part);
}

static char *name_suffix(int64_t number, size_t part)
{
    return part > 1 ? g_strdup_printf("r%" PRId64 ".%zu", number, part)
                    : g_strdup_printf("r%" PRId64, number);
}

char *record_name(const char *stack, int64_t number)
{
    g_autofree char *suffix = name_suffix(number, 1);
    return bookkeeping_name(stack, suffix);
}

GPtrArray *record_pack(const json_t *record, int64_t number)
{
    g_autofree char *text = json_format(record, JSON_COMPACT);
    g_autoptr(GBytes) plain = g_bytes_new_static(text, strlen(text));
    g_autoptr(GBytes) packed = bytes_compress(plain);
    g_autofree char *revision = g_strdup_printf("%" PRId64, number);

    size_t size = g_bytes_get_size(packed), room = kind_data_limit(KIND_CONFIG);
    size_t count = (size + room - 1) / room;
    GPtrArray *parts = g_ptr_array_new_with_free_func(part_free);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *suffix = name_suffix(number, i + 1);
        g_autofree char *label = g_strdup_printf("%zu/%zu", i + 1, count);
        RecordPart *part = g_new(RecordPart, 1);
        part->data = g_bytes_new_from_bytes(packed, i * room, MIN(room, size - i * room));
        part->spec = bookkeeping_spec(json_text(record, "stack"), suffix);
        spec_set_label(part->spec, LABEL_REVISION, revision);
        spec_set_label(part->spec, LABEL_PART, label);
        g_ptr_array_add(parts, part);
    }
    return parts;
}

json_t *record_unpack(const json_t *parts)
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
