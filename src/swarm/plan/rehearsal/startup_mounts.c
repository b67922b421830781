#include "swarm/plan/rehearsal/startup.h"

#include "base/text.h"
#include "swarm/spec/service.h"

/* The node fills in a template, and only then looks at the text. */
static bool is_template(const char *text)
{
    return strstr(text, "{{") != NULL;
}

static char *check_target(const json_t *mount)
{
    const char *target = json_text(mount, "Target");
    if (is_template(target))
        return NULL;
    if (*target != '/')
        return g_strdup("its target must start with /");
    g_autofree char *clean = g_canonicalize_filename(target, "/");
    return clean[strspn(clean, "/")] ? NULL : g_strdup("its target cannot be the root directory");
}

/* The manager refuses only targets that are the same as text. */
char *startup_check_targets(G_GNUC_UNUSED const json_t *spec, const json_t *mounts)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    JSON_EACH (mount, mounts) {
        const char *target = json_text(mount, "Target");
        if (*target == '/' && !g_hash_table_add(taken, g_canonicalize_filename(target, "/")))
            return g_strdup_printf("the mount at \"%s\": another has the same target", target);
    }
    return NULL;
}

static char *check_bind(const json_t *mount)
{
    const char *source = json_text(mount, "Source");
    if (*source != '/' && !is_template(source))
        return g_strdup("a bind mount needs a source that starts with /");
    return json_at(mount, "VolumeOptions") ? g_strdup("a bind mount takes no volume options")
                                           : NULL;
}

static char *check_tmpfs(const json_t *mount)
{
    if (*json_text(mount, "Source"))
        return g_strdup("a tmpfs takes no source");
    return json_at(mount, "VolumeOptions") || !json_is_blank(json_at(mount, "BindOptions"))
               ? g_strdup("a tmpfs takes no bind or volume options")
               : NULL;
}

static char *check_local_volume(const char *name, const json_t *options)
{
    static const char allowed[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.-";
    if (*name && !is_template(name) &&
        (!g_ascii_isalnum(*name) || !name[1] || name[strspn(name, allowed)]))
        return g_strdup_printf("the volume's name \"%s\" must be a letter or digit, and then more "
                               "of those or \"_.-\"",
                               name);
    const char *const *known = WORDS("type", "device", "o", "size");
    JSON_EACH_MEMBER (option, value, options)
        if (!g_strv_contains(known, option))
            return g_strdup_printf("a local volume has no option \"%s\", only type, device, o and "
                                   "size",
                                   option);
    bool mounts = json_at(options, "type") || json_at(options, "device") || json_at(options, "o");
    return mounts && !(json_at(options, "type") && json_at(options, "device"))
               ? g_strdup("a local volume with type, device or o needs both type and device")
               : NULL;
}

static bool leaves_directory(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    int depth = 0;
    for (char **part = parts; *part && depth >= 0; part++)
        depth += g_str_equal(*part, "..") ? -1 : **part && !g_str_equal(*part, ".");
    return *path == '/' || depth < 0;
}

static char *check_volume(const json_t *mount)
{
    const char *name = json_text(mount, "Source");
    const char *subpath = json_text(mount, "VolumeOptions.Subpath");
    const json_t *driver = json_at(mount, "VolumeOptions.DriverConfig");
    if (*name == '/')
        return g_strdup("a volume's source is a name; for a path, use the type bind");
    if (!json_is_blank(json_at(mount, "BindOptions")))
        return g_strdup("a volume takes no bind options");
    if (*subpath && (!*name || leaves_directory(subpath)))
        return g_strdup("a subpath must be a relative path within a volume that has a name");
    return g_str_equal(json_text_or(driver, "Name", "local"), "local")
               ? check_local_volume(name, json_at(driver, "Options"))
               : NULL;
}

static char *check_pipe(G_GNUC_UNUSED const json_t *mount)
{
    return g_strdup("a named pipe is for Windows");
}

char *startup_check_mount(G_GNUC_UNUSED const json_t *spec, const json_t *mount)
{
    static const struct {
        const char *type;
        char *(*check)(const json_t *mount);
    } types[] = {{"bind", check_bind},
                 {"volume", check_volume},
                 {"tmpfs", check_tmpfs},
                 {"npipe", check_pipe}};

    g_autofree char *fault = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_equal(json_text_or(mount, "Type", "bind"), types[i].type))
            fault = types[i].check(mount);
    fault = fault ?: check_target(mount);
    return fault ? g_strdup_printf("the mount at \"%s\": %s", json_text(mount, "Target"), fault)
                 : NULL;
}
