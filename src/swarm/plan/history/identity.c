#include "swarm/plan/history/identity.h"

#include "base/bytes.h"
#include "base/each.h"

static json_t *digest_of(const char *text, size_t length)
{
    g_autofree char *digest =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)text, length);
    return json_string(digest);
}

/* The same text gives a task something else under another driver. */
static json_t *content_digest(const json_t *spec, const char *content)
{
    const json_t *options = json_at(spec, "Driver.Options");
    json_auto_t *parts =
        json_pack("[sssO?]", content, json_text(spec, "Templating.Name"),
                  json_text(spec, "Driver.Name"), json_is_blank(options) ? NULL : options);
    g_autofree char *text = json_format(parts, JSON_COMPACT | JSON_SORT_KEYS);
    return digest_of(text, strlen(text));
}

static json_t *identity_of(Kind kind, const json_t *spec, const char *base64)
{
    json_t *identity = json_object();
    const char *content = kind == KIND_SECRET ? spec_label(spec, LABEL_FINGERPRINT) : base64;
    if (*content || *json_text(spec, "Driver.Name"))
        json_put(identity, "content", content_digest(spec, content));
    const char *salt_end = kind == KIND_SECRET ? strrchr(content, ':') : NULL;
    if (salt_end)
        json_put(identity, "salt", digest_of(content, (size_t)(salt_end - content)));
    return identity;
}

json_t *identity_of_live(Kind kind, const json_t *live)
{
    json_t *identity = identity_of(kind, json_at(live, "Spec"), json_text(live, "Spec.Data"));
    json_put(identity, "id", json_incref(json_at(live, "ID")));
    return identity;
}

json_t *identity_of_new(Kind kind, const json_t *spec, GBytes *data)
{
    g_autofree char *base64 = kind == KIND_CONFIG && data ? bytes_to_base64(data) : NULL;
    return identity_of(kind, spec, base64 ?: "");
}

json_t *identities_in_plan(const Plan *plan, Kind kind, const json_t *names)
{
    json_t *identities = json_object();
    JSON_EACH_MEMBER (name, user, names) {
        const json_t *live = snapshot_find(plan->snapshot, kind, name);
        if (live)
            json_object_set_new(identities, name, identity_of_live(kind, live));
    }
    EACH (const Change, change, plan->changes) {
        const char *name = json_text(change->spec, "Name");
        if (change->kind == kind && change->action == ACTION_CREATE && json_object_get(names, name))
            json_object_set_new(identities, name,
                                identity_of_new(kind, change->spec, change->wanted->data));
    }
    return identities;
}

Match identity_compare(const json_t *a, const json_t *b)
{
    if (json_equal(json_at(a, "id"), json_at(b, "id")))
        return MATCHES;
    if (!json_at(a, "content") || !json_at(b, "content") ||
        !json_same(json_at(a, "salt"), json_at(b, "salt")))
        return UNKNOWN;
    return json_equal(json_at(a, "content"), json_at(b, "content")) ? MATCHES : DIFFERS;
}
