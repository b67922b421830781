#include "swarm/spec/describe.h"

#include "base/units.h"

#include <inttypes.h>

#define HIDDEN "(hidden)"

enum { SHORT_DIGEST = sizeof "sha256:" - 1 + 12, USUAL_FILE_MODE = 0444 };

static char *describe_plain(const json_t *value)
{
    if (json_is_string(value) && json_string_length(value))
        return g_strdup(json_string_value(value));
    return json_format(value, JSON_SORT_KEYS);
}

static char *describe_duration(const json_t *value)
{
    return duration_format(json_integer_value(value));
}

static char *describe_size(const json_t *value)
{
    return size_format(json_integer_value(value));
}

static char *describe_cpus(const json_t *value)
{
    return cpus_format(json_integer_value(value));
}

static char *describe_ratio(const json_t *value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup(g_ascii_formatd(text, sizeof text, "%.7g", json_real_value(value)));
}

static char *describe_image(const json_t *value)
{
    const char *reference = json_text(value, "");
    int length = (int)strcspn(reference, "@");
    if (!reference[length])
        return g_strdup(reference);
    return g_strdup_printf("%.*s (%.*s)", length, reference, SHORT_DIGEST, reference + length + 1);
}

static char *describe_list(const json_t *value)
{
    return json_join(value, ", ");
}

/* "linux/amd64, arm64" */
static char *describe_platforms(const json_t *value)
{
    GString *text = g_string_new(NULL);
    const char *previous = "";
    JSON_EACH (item, value) {
        const char *platform = json_text(item, "");
        size_t os = strcspn(platform, "/") + 1;
        g_string_append_printf(text, "%s%s", item_index ? ", " : "",
                               platform + (strncmp(platform, previous, os) == 0 ? os : 0));
        previous = platform;
    }
    return g_string_free(text, FALSE);
}

static char *describe_file(const json_t *file)
{
    GString *text = g_string_new(json_text(file, "Name"));
    const char *user = json_text(file, "UID"), *group = json_text(file, "GID");
    if (*user && !(g_str_equal(user, "0") && g_str_equal(group, "0")))
        g_string_append_printf(text, ", owner %s:%s", user, group);
    if (*user && json_int(file, "Mode") != USUAL_FILE_MODE)
        g_string_append_printf(text, ", mode %#" PRIo64, json_int(file, "Mode"));
    return g_string_free(text, FALSE);
}

static char *describe_attachment(const json_t *attachment)
{
    g_autofree char *aliases = json_join(json_at(attachment, "Aliases"), ", ");
    const json_t *options = json_at(attachment, "DriverOpts");
    g_autofree char *listed = options ? describe_plain(options) : NULL;
    return g_strconcat("as ", aliases, listed ? ", options " : NULL, listed, NULL);
}

static void append_options(GString *text, const json_t *options, bool reveal)
{
    JSON_EACH_MEMBER (key, value, options) {
        /* A volume driver's options often hold a password. */
        bool hide = !reveal && json_is_object(value) && g_str_equal(key, "Options");
        if (json_is_object(value) && !hide) {
            append_options(text, value, reveal);
        } else if (!g_str_equal(key, LABEL_STACK)) {
            g_autofree char *shown = hide ? g_strdup(HIDDEN) : describe_plain(value);
            g_string_append_printf(text, ", %s %s", key, shown);
        }
    }
}

static char *describe_mount(const json_t *mount, bool reveal)
{
    GString *text = g_string_new(json_text(mount, "Type"));
    if (*json_text(mount, "Source"))
        g_string_append_printf(text, " %s", json_text(mount, "Source"));
    if (json_flag(mount, "ReadOnly"))
        g_string_append(text, ", read-only");
    JSON_EACH_MEMBER (key, options, mount)
        append_options(text, options, reveal);
    return g_string_free(text, FALSE);
}

static char *(*const describers[FIELD_TYPES])(const json_t *) = {
    [TYPE_DURATION] = describe_duration,   [TYPE_SIZE] = describe_size,
    [TYPE_CPUS] = describe_cpus,           [TYPE_RATIO] = describe_ratio,
    [TYPE_IMAGE] = describe_image,         [TYPE_PREFERENCES] = describe_list,
    [TYPE_PLATFORMS] = describe_platforms, [TYPE_SUBNETS] = describe_list,
    [TYPE_SECRETS] = describe_file,        [TYPE_CONFIGS] = describe_file,
    [TYPE_NETWORKS] = describe_attachment,
};

char *field_describe(const Field *field, const json_t *canonical, bool reveal)
{
    if (!canonical)
        return NULL;
    if (field_has_entries(field) && json_is_true(canonical))
        return g_strdup("");
    if ((field->flags & FIELD_SENSITIVE) && !reveal)
        return g_strdup(HIDDEN);
    if (field->type == TYPE_MOUNTS)
        return describe_mount(canonical, reveal);
    return (describers[field->type] ?: describe_plain)(canonical);
}

const char *field_title(const Field *field)
{
    bool ambiguous = g_str_equal(field->key, "deploy.labels");
    return field->key +
           (g_str_has_prefix(field->key, "deploy.") && !ambiguous ? strlen("deploy.") : 0);
}

bool difference_is_shown(const Difference *difference, bool in_new_object)
{
    const Field *field = difference->field;
    bool implied =
        (field->type == TYPE_MODE && json_text_is(difference->after, "", "replicated")) ||
        g_str_has_suffix(field->path, ".MaxConcurrent") ||
        g_strcmp0(difference->entry, LABEL_STACK) == 0;
    return !in_new_object || !implied;
}
