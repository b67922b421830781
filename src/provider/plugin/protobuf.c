#include "provider/plugin/protobuf.h"

static size_t size_of(const ProtobufCFieldDescriptor *field)
{
    return field->type == PROTOBUF_C_TYPE_BOOL    ? sizeof(protobuf_c_boolean)
           : field->type == PROTOBUF_C_TYPE_INT64 ? sizeof(int64_t)
           : field->type == PROTOBUF_C_TYPE_BYTES ? sizeof(ProtobufCBinaryData)
                                                  : sizeof(void *);
}

static json_t *to_json(const ProtobufCMessage *message);

static json_t *load(const ProtobufCFieldDescriptor *field, const void *slot)
{
    const ProtobufCBinaryData *bytes = slot;
    switch (field->type) {
    case PROTOBUF_C_TYPE_BOOL:
        return json_boolean(*(const protobuf_c_boolean *)slot);
    case PROTOBUF_C_TYPE_INT64:
        return json_integer(*(const int64_t *)slot);
    case PROTOBUF_C_TYPE_BYTES:
        return json_stringn_nocheck((const char *)bytes->data, bytes->len);
    case PROTOBUF_C_TYPE_STRING:
        return json_string(*(char *const *)slot);
    default:
        return to_json(*(ProtobufCMessage *const *)slot);
    }
}

/* No request has a repeated field. */
static json_t *to_json(const ProtobufCMessage *message)
{
    json_t *object = message ? json_object() : NULL;
    for (unsigned i = 0; message && i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        g_assert(field->label != PROTOBUF_C_LABEL_REPEATED);
        json_put(object, field->name, load(field, G_STRUCT_MEMBER_P(message, field->offset)));
    }
    return object;
}

json_t *protobuf_decode(const ProtobufCMessageDescriptor *descriptor, GBytes *bytes)
{
    gsize size = 0;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    ProtobufCMessage *message = protobuf_c_message_unpack(descriptor, NULL, size, data);
    json_t *object = to_json(message);
    protobuf_c_message_free_unpacked(message, NULL);
    return object;
}

static ProtobufCMessage *from_json(const ProtobufCMessageDescriptor *descriptor,
                                   const json_t *object);

static void store(const ProtobufCFieldDescriptor *field, void *slot, const json_t *value)
{
    size_t length = json_string_length(value);
    switch (field->type) {
    case PROTOBUF_C_TYPE_BOOL:
        *(protobuf_c_boolean *)slot = json_is_true(value);
        break;
    case PROTOBUF_C_TYPE_INT64:
        *(int64_t *)slot = json_integer_value(value);
        break;
    case PROTOBUF_C_TYPE_BYTES:
        *(ProtobufCBinaryData *)slot =
            (ProtobufCBinaryData){length, g_memdup2(json_string_value(value), length)};
        break;
    case PROTOBUF_C_TYPE_STRING:
        *(char **)slot = g_strdup(json_string_value(value));
        break;
    default:
        *(ProtobufCMessage **)slot = from_json(field->descriptor, value);
    }
}

static ProtobufCMessage *from_json(const ProtobufCMessageDescriptor *descriptor,
                                   const json_t *object)
{
    ProtobufCMessage *message = g_malloc(descriptor->sizeof_message);
    protobuf_c_message_init(descriptor, message);
    for (unsigned i = 0; i < descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[i];
        const json_t *value = json_at(object, field->name);
        if (value && field->label == PROTOBUF_C_LABEL_REPEATED) {
            char *items = g_malloc_n(json_array_size(value), size_of(field));
            JSON_EACH (item, value)
                store(field, items + item_index * size_of(field), item);
            G_STRUCT_MEMBER(void *, message, field->offset) = items;
            G_STRUCT_MEMBER(size_t, message, field->quantifier_offset) = json_array_size(value);
        } else if (value) {
            store(field, G_STRUCT_MEMBER_P(message, field->offset), value);
            if (field->quantifier_offset)
                G_STRUCT_MEMBER(protobuf_c_boolean, message, field->quantifier_offset) = true;
        }
    }
    return message;
}

GBytes *protobuf_encode(const ProtobufCMessageDescriptor *descriptor, const json_t *object)
{
    ProtobufCMessage *message = from_json(descriptor, object);
    uint8_t *data = g_malloc(protobuf_c_message_get_packed_size(message) + 1);
    size_t size = protobuf_c_message_pack(message, data);
    protobuf_c_message_free_unpacked(message, NULL);
    return g_bytes_new_take(data, size);
}
