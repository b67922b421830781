/* Managers pass a service on whole, with its previous spec, in one Raft message of limited size. */
#include "swarm/manager/api/validate.h"

#include "base/text.h"
#include "swarm/spec/describe.h"

#define MESSAGE_LIMIT (3 * MIB / 2)

/* Protocol Buffers put a tag and a length before a text. */
static int64_t text_size(size_t length)
{
    return (int64_t)length + 2 + (length >= 1 << 7) + (length >= 1 << 14);
}

/* A little less than its size as Protocol Buffers, which have keys only in the user's maps. */
static int64_t encoded_size(const json_t *value, bool is_map)
{
    int64_t size = json_is_string(value) ? text_size(json_string_length(value)) : 0;
    JSON_EACH (item, value)
        size += encoded_size(item, false);
    JSON_EACH_MEMBER (key, member, value) {
        bool holds_map = json_is_object(member) &&
                         g_strv_contains(WORDS("Labels", "Options", "DriverOpts", "Sysctls"), key);
        size += encoded_size(member, holds_map) + (is_map ? text_size(strlen(key)) + 2 : 0);
    }
    return size;
}

static const Field *find_largest(const json_t *spec)
{
    const Field *largest = fields_of(KIND_SERVICE);
    int64_t most = 0;
    for (const Field *field = largest; field->path; field++) {
        int64_t size = encoded_size(json_at(spec, field->path), field->type == TYPE_MAP);
        if (size > most) {
            most = size;
            largest = field;
        }
    }
    return largest;
}

bool validate_size(const json_t *spec, const json_t *previous, Refusal *refusal)
{
    int64_t own = encoded_size(spec, false), total = own + encoded_size(previous, false);
    if (total <= MESSAGE_LIMIT)
        return true;
    const Field *largest = find_largest(spec);
    bool alone = own > MESSAGE_LIMIT;
    return refuse(refusal, REFUSED_OTHER, largest->path,
                  "%s %d KiB, and managers can store %d KiB for a service; move some of its %s "
                  "into a config%s",
                  alone ? "its spec takes" : "its new spec and the old one, which is kept, take",
                  (int)((alone ? own : total) / KIB), (int)(MESSAGE_LIMIT / KIB),
                  field_title(largest), alone ? "" : ", or remove the service first");
}
