/* Merges a service into the one that it extends, in the same document or in another file. */
#include "compose/internal.h"

#include "base/each.h"
#include "compose/merge.h"
#include "compose/schema.h"
#include "document/deferred.h"
#include "document/merge_tags.h"

enum { IN_PROGRESS = -1 };

/* The services of one document. */
typedef struct {
    json_t *services;
    json_t *tags;   /* of each service */
    json_t *depths; /* of each that extends another: its number of ancestors, or IN_PROGRESS */

    /* Of another file, only the services that are asked for are read. The others are `true`. */
    const YamlNode *nodes;
    char *directory;
} Source;

typedef struct {
    Loader *loader;
    const FileSet *set;
    GHashTable *files; /* Sources by path */
} Resolver;

static void source_free(void *data)
{
    Source *source = data;
    json_decref(source->services);
    json_decref(source->tags);
    json_decref(source->depths);
    g_free(source->directory);
    g_free(source);
}

/* NULL after an error. */
static Source *source_in_file(const Resolver *resolver, const json_t *file)
{
    const char *path = json_string_value(file);
    Source *source = g_hash_table_lookup(resolver->files, path);
    const GPtrArray *documents = source ? NULL : documents_of(resolver->loader, file);
    if (!documents)
        return source;

    source = g_new(Source, 1);
    *source = (Source){json_object(), json_object(), json_object(),
                       yaml_get(each_item(documents, 0), "services"), g_path_get_dirname(path)};
    if (source->nodes && source->nodes->kind == YAML_MAPPING)
        EACH (const YamlPair, pair, source->nodes->items)
            json_object_set(source->services, pair->key->text, json_true());
    g_hash_table_insert(resolver->files, g_strdup(path), source);
    return source;
}

static void read_service(const Resolver *resolver, Source *source, const char *name)
{
    Reader reader = documents_reader(resolver->loader, resolver->set, name);
    reader.directory = source->directory;
    json_t *service = schema_read(&reader, yaml_get(source->nodes, name),
                                  schema_of_service(resolver->loader->input->build));
    json_object_set_new(source->tags, name, tags_collect(service));
    json_object_set_new(source->services, name, tags_strip(service, NULL) ?: json_object());
}

static int64_t resolve(const Resolver *resolver, Source *source, const char *name, int64_t level);

/* A copy of the whole parent, and its number of ancestors. NULL after an error. */
static json_t *parent_of(const Resolver *resolver, Source *source, const json_t *extends,
                         int64_t level, int64_t *depth)
{
    Loader *loader = resolver->loader;
    const char *name = json_text(extends, "service");
    const json_t *file = json_object_get(extends, "file");
    if (file)
        source = json_is_string(file) ? source_in_file(resolver, file) : NULL;
    if (!source || !json_at(extends, "service"))
        return NULL;
    if (!json_object_get(source->services, name)) {
        report_error(loader, extends, "service", "%s has no service \"%s\" to extend%s",
                     file ? "that file" : "this file", name,
                     names_hint(loader->hints, json_text(file, ""), source->services, name));
        return NULL;
    }
    if (!source->nodes)
        deferred_note_parent(loader->deferred, name);

    *depth = level < INCLUDE_DEPTH_LIMIT ? resolve(resolver, source, name, level + 1) : level;
    if (*depth == IN_PROGRESS)
        report_error(loader, extends, "service", "\"%s\" extends itself, by way of this", name);
    else if (*depth == INCLUDE_DEPTH_LIMIT)
        report_error(loader, extends, "service", "extends goes deeper than the limit of %d",
                     INCLUDE_DEPTH_LIMIT);
    else
        return documents_copy(loader, json_object_get(source->services, name), extends);
    return NULL;
}

/* Resolves `extends`, and returns the number of ancestors. `level` is the depth of recursion. */
static int64_t resolve(const Resolver *resolver, Source *source, const char *name, int64_t level)
{
    if (json_is_true(json_object_get(source->services, name)))
        read_service(resolver, source, name);
    json_t *service = json_object_get(source->services, name);
    json_auto_t *extends = json_incref(json_at(service, "extends"));
    json_object_del(service, "extends");
    if (!extends)
        return json_integer_value(json_object_get(source->depths, name));

    json_object_set_new(source->depths, name, json_integer(IN_PROGRESS));
    int64_t depth = 0;
    json_t *parent = parent_of(resolver, source, extends, level, &depth);
    depth = parent ? depth + 1 : 0;
    json_object_set_new(source->depths, name, json_integer(depth));

    /* The image may be in the parent that was not found, so do not report it as missing. */
    parent = parent ?: json_pack("{sn}", "image");
    tags_apply(json_object_get(source->tags, name), parent);
    Origins *origins = resolver->loader->origins;
    Position position = origins_of(origins, service);
    json_t *whole = merge_values(parent, json_incref(service),
                                 schema_of_service(resolver->loader->input->build));
    json_object_set_new(source->services, name, origins_note(origins, whole, position));
    return depth;
}

void extends_resolve(Loader *loader, const FileSet *set, json_t *services, const json_t *tags)
{
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, source_free);
    json_auto_t *depths = json_object();
    const Resolver resolver = {loader, set, files};
    Source own = {services, (json_t *)tags, depths};
    JSON_EACH_MEMBER (name, service, services)
        resolve(&resolver, &own, name, 0);
}
