#include "swarm/spec/object.h"

#include "base/units.h"

static const struct {
    const char *name, *plural;
    const char *punctuation; /* allowed inside a name */
    size_t name_limit, data_limit;
} kinds[KINDS] = {
    [KIND_NETWORK] = {"network", "networks", "-_", 63, 0},
    [KIND_SECRET] = {"secret", "secrets", "-_.", 64, 500 * KIB - 1},
    [KIND_CONFIG] = {"config", "configs", "-_.", 64, 1000 * KIB - 1},
    [KIND_SERVICE] = {"service", "services", "-_", 63, 0},
};

const char *kind_name(Kind kind)
{
    return kinds[kind].name;
}

const char *kind_plural(Kind kind)
{
    return kinds[kind].plural;
}

size_t kind_name_limit(Kind kind)
{
    return kinds[kind].name_limit;
}

size_t kind_data_limit(Kind kind)
{
    return kinds[kind].data_limit;
}

char *kind_name_fault(Kind kind, const char *name)
{
    size_t length = strlen(name);
    if (length > kinds[kind].name_limit)
        return g_strdup_printf("has %zu characters, and Swarm allows %zu", length,
                               kinds[kind].name_limit);
    if (!length || !g_ascii_isalnum(name[0]) || !g_ascii_isalnum(name[length - 1]))
        return g_strdup("must start and end with a letter or a digit");
    for (; *name; name++)
        if (!g_ascii_isalnum(*name) && !strchr(kinds[kind].punctuation, *name))
            return g_strdup_printf("may hold only letters, digits and \"%s\"",
                                   kinds[kind].punctuation);
    return NULL;
}

const char *spec_label(const json_t *spec, const char *label)
{
    return json_text(json_object_get(json_at(spec, "Labels"), label), "");
}

void spec_set_label(json_t *spec, const char *label, const char *value)
{
    json_object_set_new(json_ensure_object(spec, "Labels"), label, json_string(value));
}

const char *object_id(const json_t *object)
{
    return json_text(object, "ID");
}

const char *object_name(const json_t *object)
{
    return json_text(object, "Spec.Name");
}

const char *object_label(const json_t *object, const char *label)
{
    return spec_label(json_at(object, "Spec"), label);
}

int64_t object_version(const json_t *object)
{
    return json_int(object, "Version.Index");
}

bool object_in_stack(const json_t *object, const char *stack)
{
    return *stack && g_str_equal(object_label(object, LABEL_STACK), stack);
}

char *bookkeeping_name(const char *stack, const char *suffix)
{
    /* A long stack name is cut, and a hash keeps it apart from others that start the same. */
    enum { STACK_IN_NAME = 32, HASH_IN_NAME = 8 };
    if (strlen(stack) <= STACK_IN_NAME)
        return g_strjoin(".", "berth", stack, suffix, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, stack, -1);
    return g_strdup_printf("berth.%.*s.%.*s.%s", STACK_IN_NAME, stack, HASH_IN_NAME, hash, suffix);
}

json_t *bookkeeping_spec(const char *stack, const char *suffix)
{
    g_autofree char *name = bookkeeping_name(stack, suffix);
    return json_pack("{sss{ssss}}", "Name", name, "Labels", LABEL_STACK, stack, LABEL_FORMAT,
                     LABELS_FORMAT);
}

bool object_is_bookkeeping(const json_t *object)
{
    return *object_label(object, LABEL_REVISION) || *object_label(object, LABEL_LOCK) ||
           (*object_label(object, LABEL_PROJECT) &&
            g_str_has_suffix(object_name(object), "." OWNER_SUFFIX));
}
