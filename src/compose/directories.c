#include "compose/directories_internal.h"

#include "base/each.h"
#include "base/path.h"
#include "directory/read.h"
#include "document/unread.h"
#include "document/yaml_scalar.h"
#include "template/vars.h"

/* Together, these leave room for a version number in a name of 64 characters. */
enum { READABLE_NAME_LENGTH = 49, NAME_HASH_LENGTH = 8 };

json_t *read_vars(const Reader *reader, const YamlNode *node, G_GNUC_UNUSED const Schema *schema)
{
    if (node->kind != YAML_MAPPING) {
        diagnose_error(reader->diagnostics, node->position, "vars takes a mapping, not %s",
                       yaml_kind_name(node));
        return NULL;
    }
    vars_check_numbers(node, reader->diagnostics);
    YamlNode untagged = *node;
    untagged.tag = YAML_UNTAGGED;
    return schema_read(reader, &untagged, NULL);
}

/* What looks like the name of a variable may be part of a password. */
json_t *read_secret_vars(const Reader *reader, const YamlNode *node, const Schema *schema)
{
    if (node->kind != YAML_MAPPING)
        return read_vars(reader, node, schema);
    g_autoptr(Diagnostics) unsafe = diagnostics_new();
    Reader quiet = *reader;
    quiet.diagnostics = unsafe;
    quiet.deferred = NULL;
    json_t *vars = read_vars(&quiet, node, schema);
    vars_check_numbers(node, reader->diagnostics);
    EACH (const Diagnostic, problem, unsafe->items)
        if (problem->severity == SEVERITY_ERROR || problem->code == PROBLEM_VARIABLE)
            diagnose_as(reader->diagnostics, problem->severity, DIAGNOSIS(PROBLEM_VARIABLE),
                        problem->position, NULL,
                        "a \"$\" in this value names no variable that is set; set it, or for a "
                        "literal \"$\" write \"$$\"");
    return vars;
}

void drop_same_vars(json_t *older, const json_t *newer)
{
    JSON_EACH_MEMBER (name, value, newer)
        json_object_del(older, name);
}

static json_t *copy_of(const Loader *loader, json_t *value)
{
    return origins_note(loader->origins, json_copy(value), origins_of(loader->origins, value));
}

static json_t *with_content(const Loader *loader, json_t *definition, GBytes *data)
{
    json_t *copy = copy_of(loader, definition);
    contents_set(loader, copy, g_bytes_ref(data));
    return copy;
}

/*
 * These names are stored: changing the rule would deploy every file again. The hash is of the path,
 * never of the content. It separates paths whose readable part is the same.
 */
static json_t *name_for(const Loader *loader, const json_t *definition, const char *path)
{
    g_autofree char *whole = g_strconcat(json_text(definition, "name"), "/", path, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, whole, -1);
    g_strcanon(g_strdelimit(whole, "/", '.'), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.", '_');
    return origins_note(
        loader->origins,
        json_sprintf("%.*s-%.*s", READABLE_NAME_LENGTH, whole, NAME_HASH_LENGTH, hash),
        origins_of(loader->origins, json_at(definition, "name")));
}

typedef struct {
    Loader *loader;
    const char *section, *noun; /* "configs" and "config", or those of secrets */
    bool secret;
    json_t *definitions; /* those of the expanded model */
    json_t *listings;    /* by a directory's key: whether each of its files is executable */
} Expansion;

static bool has_valid_size(const Expansion *expansion, const json_t *definition,
                           const DirectoryFile *file)
{
    const ComposeTarget *target = expansion->loader->input->target;
    if (!target)
        return true;
    size_t size = g_bytes_get_size(file->data);
    size_t limit = expansion->secret ? target->secret_limit : target->config_limit;
    if (size == 0)
        report_warning(expansion->loader, definition, "file",
                       "%s is left out: it is empty, and %s stores no empty %s", file->path,
                       target->name, expansion->noun);
    else if (size > limit)
        report_error(expansion->loader, definition, "file",
                     "%s holds %zu bytes, and a %s takes at most %zu", file->path, size,
                     expansion->noun, limit);
    return size > 0 && size <= limit;
}

/* A template can make anything of a variable, so it is not rendered with one that is unread. */
static bool is_unread(const Loader *loader, const json_t *definition)
{
    return loader->result->unread && value_is_unread(definition);
}

static void decrypt_in_place(Loader *loader, const json_t *definition, DirectoryFile *file)
{
    g_autofree char *path = g_build_filename(json_text(definition, "file"), file->path, NULL);
    GBytes *plain = is_unread(loader, definition) && g_bytes_get_size(file->data)
                        ? unread_content()
                        : files_decrypt(loader, definition, path, file->data);
    if (plain) {
        g_bytes_unref(file->data);
        file->data = plain;
    }
}

static void expand_directory(const Expansion *expansion, const char *key, json_t *definition,
                             const Renderer *renderer)
{
    Loader *loader = expansion->loader;
    g_autoptr(GError) error = NULL;
    if (!path_check_confined(json_text(definition, "file"), loader->input->root, &error)) {
        diagnose_failure(loader->diagnostics, origins_find(loader->origins, definition, "file"),
                         error);
        return;
    }
    g_autoptr(GPtrArray) globs = g_ptr_array_new();
    JSON_EACH (glob, json_at(definition, "x-berth.copy"))
        g_ptr_array_add(globs, (char *)json_text(glob, ""));
    g_ptr_array_add(globs, NULL);
    const DirectoryInput input = {json_text(definition, "file"),
                                  origins_find(loader->origins, definition, "file"), renderer,
                                  (char *const *)globs->pdata};
    unsigned errors = loader->diagnostics->errors;
    g_autoptr(Directory) directory = directory_read(&input, loader->diagnostics);

    json_t *listing = json_ensure_object(expansion->listings, key);
    EACH (DirectoryFile, file, directory ? directory->files : NULL) {
        decrypt_in_place(loader, definition, file);
        if (!has_valid_size(expansion, definition, file))
            continue;
        json_t *own = with_content(loader, definition, file->data);
        json_put(own, "name", name_for(loader, definition, file->path));
        g_autofree char *own_key = g_strconcat(key, "/", file->path, NULL);
        json_object_set_new(expansion->definitions, own_key, own);
        json_object_set(listing, file->path, json_boolean(file->executable));
    }
    if (directory && json_is_blank(listing) && loader->diagnostics->errors == errors)
        report_error(loader, definition, "file", "this directory has no file that %s can store",
                     loader->input->target ? loader->input->target->name : "berth");
}

static void expand_template(const Expansion *expansion, const char *key, json_t *definition,
                            const Renderer *renderer)
{
    Loader *loader = expansion->loader;
    const char *path = json_text(definition, "file");
    g_autoptr(GBytes) template = files_read_content(loader, definition);
    g_autoptr(GBytes) data =
        template ? renderer_render(renderer, template, path, loader->diagnostics) : NULL;
    if (!data)
        return;
    if (g_hash_table_contains(loader->result->decrypted, template))
        g_hash_table_add(loader->result->decrypted, g_bytes_ref(data));
    json_object_set_new(expansion->definitions, key, with_content(loader, definition, data));
}

static void expand_definition(const Expansion *expansion, const char *key, json_t *definition)
{
    Loader *loader = expansion->loader;
    json_t *vars = json_at(definition, "x-berth.vars");
    bool has_file = json_at(definition, "file") && !json_flag(definition, "external");
    bool is_directory = has_file && g_file_test(json_text(definition, "file"), G_FILE_TEST_IS_DIR);
    if (vars && !has_file)
        report_error(loader, vars, "",
                     "vars renders a file or a directory, and this %s has no file",
                     expansion->noun);
    if (!is_directory && !(vars && has_file))
        return;

    /* As for any invalid value, null keeps the key defined, and is not converted. */
    json_object_set(expansion->definitions, key, json_null());
    const TemplateOptions options = {vars, .secret = expansion->secret};
    bool unread = is_unread(loader, definition);
    g_autoptr(Renderer) renderer =
        vars && !unread ? renderer_new(&options, loader->diagnostics) : NULL;
    g_autoptr(GBytes) stand_in = unread_content();
    if (is_directory)
        expand_directory(expansion, key, definition, renderer);
    else if (unread)
        json_object_set_new(expansion->definitions, key,
                            with_content(loader, definition, stand_in));
    else if (renderer)
        expand_template(expansion, key, definition, renderer);
}

/* Whoever may read an executable file may also run it. */
static json_t *use_of_file(const Loader *loader, json_t *use, const char *path, bool executable)
{
    const char *source = json_text(use, "source");
    g_autofree char *target = g_build_filename(json_text_or(use, "target", source), path, NULL);
    json_t *own = copy_of(loader, use);
    json_put(own, "source", json_sprintf("%s/%s", source, path));
    json_put(own, "target", json_string(target));
    unsigned mode = (unsigned)g_ascii_strtoull(json_text_or(use, "mode", "0444"), NULL, 8);
    if (executable)
        json_put(own, "mode", json_sprintf("%04o", mode | (mode & 0444) >> 2));
    return own;
}

static void expand_uses(const Expansion *expansion, json_t *service)
{
    const char *section = expansion->section;
    json_t *uses = json_array();
    JSON_EACH (use, json_at(service, section)) {
        const json_t *listing = json_object_get(expansion->listings, json_text(use, "source"));
        if (!listing)
            json_array_append(uses, use);
        JSON_EACH_MEMBER (path, executable, listing)
            json_array_append_new(
                uses, use_of_file(expansion->loader, use, path, json_is_true(executable)));
    }
    json_object_set_new(service, section, uses);
    if (!expansion->secret &&
        json_object_get(expansion->listings, json_text(service, "credential_spec.config")))
        report_error(expansion->loader, service, "credential_spec.config",
                     "a credential spec is one file, and this config is a directory");
}

static void expand_section(Expansion expansion, const json_t *model, json_t *expanded)
{
    json_t *written = json_at(model, expansion.section);
    json_auto_t *listings = json_object();
    expansion.definitions = json_copy(written);
    expansion.listings = listings;
    json_object_set_new(expanded, expansion.section, expansion.definitions);
    JSON_EACH_MEMBER (key, definition, written)
        expand_definition(&expansion, key, definition);
    if (json_is_blank(listings))
        return;

    json_t *services = json_copy(json_at(expanded, "services"));
    json_object_set_new(expanded, "services", services);
    JSON_EACH_MEMBER (key, service, services) {
        json_t *own = copy_of(expansion.loader, service);
        expand_uses(&expansion, own);
        json_object_set_new(services, key, own);
    }
}

json_t *directories_expand(Loader *loader, json_t *model)
{
    json_t *expanded = json_copy(model);
    expand_section((Expansion){loader, "secrets", "secret", true}, model, expanded);
    expand_section((Expansion){loader, "configs", "config", false}, model, expanded);
    /* If the printed model is loaded, {} fails. Without vars it would deploy raw templates. */
    JSON_EACH_MEMBER (key, secret, json_at(model, "secrets"))
        json_object_clear(json_at(secret, "x-berth.vars"));
    return expanded;
}
