#include "compose/short_syntax.h"

#include "base/text.h"
#include "compose/compose.h"
#include "document/scalars.h"

typedef struct {
    const char *name;
    const char *path;  /* in the long form; NULL for an option that is ignored */
    const char *value; /* NULL for true; "" unsets the option */
} Option;

static const Option options[] = {
    {"ro", "read_only"},
    {"rw", "read_only", ""},
    {"nocopy", "volume.nocopy"},
    {"private", "bind.propagation", "private"},
    {"rprivate", "bind.propagation", "rprivate"},
    {"shared", "bind.propagation", "shared"},
    {"rshared", "bind.propagation", "rshared"},
    {"slave", "bind.propagation", "slave"},
    {"rslave", "bind.propagation", "rslave"},
    {"cached"},
    {"delegated"},
    {"consistent"},
};

static void apply_option(const Reader *reader, json_t *mount, const char *name, Position position)
{
    Guess guess = {.written = name};
    for (const Option *option = options; option < options + G_N_ELEMENTS(options); option++) {
        if (g_str_equal(option->name, name)) {
            if (option->path)
                json_put(mount, option->path,
                         !option->value   ? json_true()
                         : *option->value ? json_string(option->value)
                                          : NULL);
            return;
        }
        guess_consider(&guess, option->name);
    }
    /* Docker ignores an unknown option, so it cannot be an error. */
    g_autofree char *hint = g_ascii_strcasecmp(name, "z") == 0
                                ? g_strdup("; set the SELinux label on the nodes")
                                : guess_hint(&guess);
    const ComposeTarget *target = reader->context;
    diagnose_warning(reader->diagnostics, position, "%s ignores the mount option \"%s\"%s",
                     target ? target->name : "berth", name, hint);
}

/* In "d:/data" and "d:/data:ro", d is a volume. In "d:\data" and "d:/data:/data", it is a drive. */
static bool starts_with_drive(const char *text, bool is_source)
{
    if (!g_ascii_isalpha(text[0]) || text[1] != ':' || !text[2] || !strchr("/\\", text[2]))
        return false;
    const char *next = strchr(text + 2, ':');
    return !is_source || text[2] == '\\' || (next && strpbrk(next, "/\\"));
}

static GPtrArray *split_mount(const char *text)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func(g_free);
    do {
        size_t drive = starts_with_drive(text, parts->len == 0) ? 2 : 0;
        size_t length = drive + strcspn(text + drive, ":");
        g_ptr_array_add(parts, g_strndup(text, length));
        text += length;
    } while (*text++);
    return parts;
}

json_t *parse_mount(const Reader *reader, const char *text, Position position, const Schema *schema)
{
    g_autoptr(GPtrArray) parts = split_mount(text);
    if (parts->len > 3 || g_ptr_array_find_with_equal_func(parts, "", g_str_equal, NULL))
        return reader_refuse(reader, text, position, schema);

    const char *source = parts->len > 1 ? parts->pdata[0] : NULL;
    bool is_path = source && (strchr("./~\\", source[0]) || source[1] == ':');
    json_t *mount = json_pack("{ssss*ss}", "type", is_path ? "bind" : "volume", "source", source,
                              "target", parts->pdata[parts->len > 1]);
    g_auto(GStrv) names = g_strsplit(parts->len > 2 ? parts->pdata[2] : "", ",", -1);
    for (char **name = names; *name; name++)
        apply_option(reader, mount, *name, position);
    return mount;
}

json_t *read_mount(const Reader *reader, const YamlNode *node, const Schema *schema)
{
    json_t *mount = schema_read_plainly(reader, node, schema);
    if (json_text_is(mount, "type", "bind") && *json_text(mount, "source")) {
        g_autofree char *source = reader_path(reader, json_text(mount, "source"));
        json_put(mount, "source", json_string(source));
    }
    return mount;
}
