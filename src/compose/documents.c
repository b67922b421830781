/* From several YAML documents to one model: -c files, `include` and `extends`. */
#include "compose/loader.h"

#include "base/each.h"
#include "base/file.h"
#include "base/words.h"
#include "compose/marks.h"
#include "compose/merge.h"
#include "compose/schema.h"

#define SECTIONS WORDS("services", "networks", "volumes", "configs", "secrets")

static const GPtrArray *documents_of(Loader *loader, const json_t *path_value)
{
    const char *path = json_string_value(path_value);
    void *tree = NULL;
    if (!g_hash_table_lookup_extended(loader->trees, path, NULL, &tree)) {
        tree = yaml_tree_read(path, origins_of(loader->origins, path_value), loader->diagnostics);
        g_hash_table_insert(loader->trees, g_strdup(path), tree);
    }
    loader->incomplete |= !tree;
    return tree ? ((YamlTree *)tree)->documents : NULL;
}

static Reader reader_for(Loader *loader, const FileSet *set, const char *key)
{
    return (Reader){set->variables,  set->directory,      key,
                    loader->origins, loader->diagnostics, &loader->lone_dollars};
}

json_t *documents_name(Loader *loader, const FileSet *set)
{
    const YamlNode *last = NULL;
    JSON_EACH (path, set->paths)
        EACH (const YamlNode, root, documents_of(loader, path))
            last = yaml_get(root, "name") ?: last;
    Reader reader = reader_for(loader, set, "name");
    return last ? marks_strip(shape_read(&reader, last, shape_of_member(schema_of_file(), "name")),
                              NULL)
                : NULL;
}

/* Where a service stands, and the services that led to it by `extends`. */
typedef struct Lineage Lineage;
struct Lineage {
    const YamlNode *services, *node;
    const Lineage *child;
    unsigned depth;
};

static bool find_parent(Loader *loader, const json_t *extends, Lineage *parent)
{
    const char *name = json_text(extends, "service");
    const json_t *file = json_at(extends, "file");
    if (file) {
        const GPtrArray *documents = documents_of(loader, file);
        if (!documents)
            return false;
        parent->services = yaml_get(each_item(documents, 0), "services");
    }
    parent->node = yaml_get(parent->services, name);
    if (!parent->node) {
        Guess guess = {.written = name};
        if (parent->services && parent->services->kind == YAML_MAPPING)
            EACH (const YamlPair, pair, parent->services->items)
                guess_consider(&guess, pair->key->text);
        g_autofree char *hint = guess_hint(&guess);
        report_error(loader, extends, "service", "%s has no service \"%s\" to extend%s",
                     file ? "that file" : "this file", name, hint);
        return false;
    }
    for (const Lineage *child = parent->child; child; child = child->child)
        if (child->node == parent->node) {
            report_error(loader, extends, "service", "\"%s\" extends itself, by way of this", name);
            return false;
        }
    if (parent->depth > INCLUDE_DEPTH_LIMIT)
        report_error(loader, extends, "service", "extends goes deeper than the limit of %d",
                     INCLUDE_DEPTH_LIMIT);
    return parent->depth <= INCLUDE_DEPTH_LIMIT;
}

/* Takes over `service`, and returns it laid over what it extends. */
static json_t *extend(Loader *loader, Reader reader, json_t *service, const Lineage *lineage)
{
    json_auto_t *extends = json_incref(mark_inner(json_at(service, "extends")));
    json_object_del(service, "extends");
    if (!json_at(extends, "service"))
        return service;

    Lineage parent = {lineage->services, NULL, lineage, lineage->depth + 1};
    if (!find_parent(loader, extends, &parent))
        return merge_values(json_pack("{sn}", "image"), service, schema_of_service());

    const char *file = json_text(extends, "file");
    g_autofree char *directory = *file ? g_path_get_dirname(file) : g_strdup(reader.directory);
    reader.directory = directory;
    reader.key = json_text(extends, "service");
    json_t *base = marks_strip(shape_read(&reader, parent.node, schema_of_service()), NULL);
    base = marks_strip(extend(loader, reader, base, &parent), NULL);
    Position position = origins_of(loader->origins, service);
    return origins_note(loader->origins, merge_values(base, service, schema_of_service()),
                        position);
}

static void extend_services(Loader *loader, Reader reader, json_t *model, const YamlNode *root)
{
    json_t *services = mark_inner(json_at(model, "services"));
    const YamlNode *nodes = yaml_get(root, "services");
    JSON_EACH_MEMBER (name, marked, services) {
        json_t *service = mark_inner(marked);
        if (!json_at(service, "extends"))
            continue;
        const Lineage lineage = {nodes, yaml_get(nodes, name)};
        json_t *whole = extend(loader, reader, json_incref(service), &lineage);
        json_object_set_new(services, name,
                            service == marked ? whole : mark_new(MARK_OVERRIDE, whole));
    }
}

/* The result belongs to the loader. */
static const json_t *load_included(Loader *loader, const FileSet *outer, const json_t *entry)
{
    const json_t *paths = json_at(entry, "path");
    const char *first = json_text(json_array_get(paths, 0), "");
    g_autofree char *identity = json_format(entry, JSON_SORT_KEYS);
    if (!*first || json_object_get(loader->included, identity))
        return json_object_get(loader->included, identity);

    size_t depth = json_array_size(loader->including);
    if (depth > INCLUDE_DEPTH_LIMIT || json_has_text(loader->including, first)) {
        g_autofree char *name = file_display_name(first);
        report_error(loader, entry, "", "%s includes itself, or includes go deeper than %d", name,
                     INCLUDE_DEPTH_LIMIT);
        return NULL;
    }

    const char *chosen = json_text(entry, "project_directory");
    g_autofree char *directory = *chosen ? g_strdup(chosen) : g_path_get_dirname(first);
    g_autoptr(Variables) variables =
        files_variables(loader, outer->variables, json_at(entry, "env_file"), directory);
    json_t *model = documents_load(loader, &(FileSet){paths, directory, variables});
    json_object_set_new(loader->included, identity, model);
    return model;
}

static void import(Loader *loader, json_t *model, const json_t *included)
{
    for (const char *const *section = SECTIONS; *section; section++)
        JSON_EACH_MEMBER (name, definition, json_at(included, *section)) {
            json_t *own = json_ensure_object(model, *section);
            const json_t *rival = json_object_get(own, name);
            if (!rival) {
                json_object_set(own, name, definition);
            } else if (!json_same(rival, definition)) {
                g_autofree char *place = position_format(origins_of(loader->origins, definition));
                report_error(loader, rival, "",
                             "%s.%s is also defined by an include, at %s; to change that one, list "
                             "an override file under the include's path",
                             *section, name, place);
                json_object_set(own, name, definition);
            }
        }
}

static json_t *load_document(Loader *loader, const FileSet *set, const YamlNode *root)
{
    Reader reader = reader_for(loader, set, "the file");
    json_t *model = shape_read(&reader, root, schema_of_file());
    if (!json_is_object(model) || mark_of(model)) {
        loader->incomplete |= model != NULL;
        json_decref(model);
        return NULL;
    }
    extend_services(loader, reader, model, root);
    JSON_EACH (entry, mark_inner(json_at(model, "include")))
        import(loader, model, load_included(loader, set, entry));
    json_object_del(model, "include");
    return model;
}

json_t *documents_load(Loader *loader, const FileSet *set)
{
    const char *first = json_text(json_array_get(set->paths, 0), "");
    g_autofree char *absolute = g_canonicalize_filename(first, NULL);
    json_array_append_new(loader->including, json_string_nocheck(absolute));

    json_t *model = json_object();
    JSON_EACH (path, set->paths)
        EACH (const YamlNode, root, documents_of(loader, path))
            model = marks_strip(
                merge_values(model, load_document(loader, set, root), schema_of_file()), NULL);
    json_array_remove(loader->including, json_array_size(loader->including) - 1);

    JSON_EACH_MEMBER (name, service, json_at(model, "services"))
        if (profiles_enable(loader, service))
            environment_resolve(loader, service, set->variables);
    environment_capture(model, set->variables);
    return model;
}
