#include "compose/loader.h"

#include "base/each.h"
#include "base/file.h"
#include "compose/directories.h"
#include "document/deferred.h"
#include "document/merge_tags.h"
#include "document/yaml_tree.h"

#include <sys/stat.h>

#define LARGE (16 * KIB)

static void tree_free(void *tree)
{
    yaml_tree_free(tree);
}

static void scope_free(void *variables)
{
    variables_free(variables);
}

static void loader_clear(Loader *loader)
{
    variables_free(loader->environment);
    json_decref(loader->asked);
    json_decref(loader->confidential);
    g_hash_table_unref(loader->trees);
    json_decref(loader->profiles);
    json_decref(loader->including);
    json_decref(loader->included);
    g_ptr_array_unref(loader->included_variables);
    g_hash_table_unref(loader->scopes);
    json_decref(loader->left_out);
    json_decref(loader->hints);
    deferred_free(loader->deferred);
    origins_free(loader->origins);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loader, loader_clear)

static json_t *active_profiles(const ComposeInput *input, const Variables *variables)
{
    if (input->profiles && *input->profiles)
        return json_from_strv(input->profiles);
    g_auto(GStrv) listed = g_strsplit(variables_get(variables, "COMPOSE_PROFILES") ?: "", ",", -1);
    for (char **profile = listed; *profile; profile++)
        g_strstrip(*profile);
    return json_from_strv(listed);
}

static char *name_from_directory(const char *directory)
{
    g_autofree char *base = g_path_get_basename(directory);
    GString *name = g_string_new(NULL);
    for (const char *c = base; *c && name->len < 32; c++)
        if (g_ascii_isalnum(*c) || (name->len && strchr("-_", *c)))
            g_string_append_c(name, g_ascii_tolower(*c));
    return g_string_free(name->len ? name : g_string_assign(name, "stack"), FALSE);
}

/* Always gives a name, so that the rest of the file is checked too. */
static char *stack_name(Loader *loader, const FileSet *set)
{
    json_auto_t *written = documents_name(loader, set);
    const char *name =
        loader->input->stack ?: variables_get(set->variables, "COMPOSE_PROJECT_NAME");
    Position position = NOWHERE;
    if (!name || (!*name && !loader->input->stack)) {
        name = *json_text(written, "") ? json_text(written, "") : NULL;
        position = origins_of(loader->origins, written);
    }

    g_autofree char *sample = g_strconcat(name ?: "a", "_a", NULL);
    g_autofree char *fault = kind_name_fault(KIND_SERVICE, sample);
    if (name && fault)
        diagnose_error(
            loader->diagnostics, position,
            "\"%s\" cannot name a stack: use up to 61 letters, digits, \"-\" and \"_\"%s", name,
            strchr(name, '.') ? "; a file is given with -c" : "");
    /* A directory's name would make a second stack of the same files checked out elsewhere. */
    if (!name && !loader->input->name_by_directory && !loader->incomplete)
        diagnose_error(
            loader->diagnostics, NOWHERE,
            "the stack has no name: give one as an argument, or as \"name\" in the file");
    return name && !fault ? g_strdup(name) : name_from_directory(set->directory);
}

static void note_unmanaged(Desired *desired, const json_t *aside)
{
    JSON_EACH_MEMBER (key, service, json_at(aside, "services")) {
        g_autofree char *name = g_strconcat(desired->stack, "_", key, NULL);
        json_object_set(desired->unmanaged[KIND_SERVICE], name, json_true());
    }
    for (Kind kind = 0; kind < KIND_SERVICE; kind++)
        JSON_EACH_MEMBER (key, definition, json_at(aside, kind_plural(kind)))
            json_object_set(desired->unmanaged[kind], json_text(definition, "name"), json_true());
}

static void convert(Loader *loader, ComposeModel *project, const FileSet *set)
{
    Desired *desired = project->desired;
    names_resolve(loader, project->model, desired->stack);
    environment_capture(loader, project->model, set->variables);
    json_auto_t *aside = selection_set_aside(loader, project->model, desired->stack);
    note_unmanaged(desired, aside);
    json_auto_t *unused = selection_unused(project->model);
    deferred_report(loader->deferred, project->model, unused, loader->origins, loader->diagnostics);
    environment_resolve(loader, project->model, set->variables);

    json_auto_t *uses = json_object();
    Advice advice = {loader->origins, uses};
    project->model = marks_strip(project->model, &advice);
    advice_report(&advice, loader->diagnostics);
    json_put(project->model, "name", json_string(desired->stack));
    json_put(project->model, "version", NULL);

    json_auto_t *expanded = directories_expand(loader, project->model);
    JSON_EACH_MEMBER (key, service, json_at(expanded, "services"))
        service_convert(loader, expanded, key, desired);
    objects_convert(loader, expanded, unused, desired);

    /* With --prune, an empty or cut-off file would take the whole stack down. */
    bool empty = true;
    for (Kind kind = 0; kind < KINDS; kind++)
        empty &= !desired->objects[kind]->len && json_is_blank(desired->unmanaged[kind]);
    g_autofree char *file = file_display_name(json_text(json_array_get(set->paths, 0), ""));
    if (empty && !loader->diagnostics->errors)
        diagnose_error(loader->diagnostics, position_in_text(file, "", 0),
                       "the file has no services; to remove a stack, use berth destroy");
}

/* Reads the services once more, as Docker does: see LoneDollars. */
static void add_dockers_reading(Loader *loader, const FileSet *set, const Desired *desired)
{
    g_autoptr(Diagnostics) repeats = diagnostics_new();
    json_auto_t *included = json_object();
    Loader again = *loader;
    again.lone_dollars.drop = true;
    again.diagnostics = repeats;
    again.included = included;
    again.deferred = NULL;
    again.copied = again.ports_read = again.ports_converted = 0;

    json_auto_t *uses = json_object();
    json_auto_t *model = marks_strip(documents_load(&again, set), &(Advice){again.origins, uses});
    names_resolve(&again, model, desired->stack);
    json_decref(selection_set_aside(&again, model, desired->stack));
    environment_resolve(&again, model, set->variables);
    json_auto_t *expanded = directories_expand(&again, model);
    g_autoptr(Desired) dockers = desired_new(desired->stack, NULL);
    JSON_EACH_MEMBER (key, service, json_at(model, "services"))
        service_convert(&again, expanded, key, dockers);
    EACH (const Wanted, service, dockers->objects[KIND_SERVICE]) {
        Wanted *own = desired_find(desired, KIND_SERVICE, wanted_name(service));
        if (own && !json_same(own->spec, service->spec))
            own->docker_cli_spec = json_incref(service->spec);
    }
}

static json_t *paths_from(char *const *arguments)
{
    json_t *paths = json_array();
    for (; arguments && *arguments; arguments++)
        json_array_append_new(paths, json_string_nocheck(*arguments));
    return paths;
}

/* If it has to look for them, and no env file is named, the .env here becomes one. */
static json_t *stack_files(Loader *loader, json_t *env_files)
{
    if (loader->input->files && *loader->input->files)
        return paths_from(loader->input->files);
    g_autofree char *here = g_get_current_dir();
    if (json_is_blank(env_files))
        files_add_usual_env(loader, env_files, here);
    g_autoptr(Variables) variables = files_variables(loader, loader->environment, env_files, NULL);
    return files_discover(loader, variables);
}

static char *directory_of(const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    /* `-c <(command)` has no directory of its own. */
    return g_str_has_prefix(absolute, "/dev/fd/") || g_str_equal(absolute, "/dev/stdin")
               ? g_get_current_dir()
               : g_path_get_dirname(absolute);
}

static bool are_large(const json_t *paths)
{
    int64_t size = 0;
    JSON_EACH (path, paths) {
        struct stat file;
        size += stat(json_text(path, ""), &file) == 0 ? MIN(file.st_size, LARGE) : 0;
    }
    return size >= LARGE;
}

ComposeModel *compose_load(const ComposeInput *input, Diagnostics *diagnostics)
{
    g_auto(Loader) loader = {
        .input = input,
        .environment = variables_new(input->environment),
        .trees = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, tree_free),
        .including = json_array(),
        .included = json_object(),
        .included_variables = g_ptr_array_new_with_free_func(scope_free),
        .scopes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .left_out = json_object(),
        .hints = json_object(),
        .deferred = deferred_new(),
        .asked = json_object(),
        .confidential = json_array(),
        .origins = origins_new(),
        .diagnostics = diagnostics,
    };
    loader.environment->asked = loader.asked;
    json_auto_t *env_files = files_named_env(&loader);
    bool usual_env = json_is_blank(env_files);
    json_auto_t *paths = stack_files(&loader, env_files);
    if (json_array_size(paths) == 0)
        return NULL;
    if (input->on_large && are_large(paths))
        input->on_large(input->data);

    g_autofree char *directory = directory_of(json_text(json_array_get(paths, 0), ""));
    if (usual_env)
        files_add_usual_env(&loader, env_files, directory);
    g_autoptr(Variables) variables = files_variables(&loader, loader.environment, env_files, NULL);
    loader.profiles = active_profiles(input, variables);

    const FileSet set = {paths, directory, variables};
    g_autofree char *stack = stack_name(&loader, &set);
    variables_set(variables, "COMPOSE_PROJECT_NAME", stack);

    g_autoptr(ComposeModel) project = g_new(ComposeModel, 1);
    *project =
        (ComposeModel){documents_load(&loader, &set), desired_new(stack, NULL), json_incref(paths),
                       json_incref(env_files), json_incref(loader.asked)};
    if (loader.incomplete)
        deferred_report(loader.deferred, NULL, NULL, loader.origins, diagnostics);
    else
        convert(&loader, project, &set);
    if (!diagnostics->errors)
        divergence_note(&loader, &set, project->model, project->desired);
    if (!diagnostics->errors && loader.lone_dollars.met)
        add_dockers_reading(&loader, &set, project->desired);
    g_autoptr(GError) error = NULL;
    if (!diagnostics->errors && !desired_restrict(project->desired, input->only, &error))
        diagnose_failure(diagnostics, NOWHERE, error);
    json_array_extend(project->desired->confidential, loader.confidential);
    project->desired->origins = g_steal_pointer(&loader.origins);
    desired_conceal_all(project->desired, diagnostics);
    diagnostics_sort(diagnostics);
    return diagnostics->errors ? NULL : g_steal_pointer(&project);
}

void compose_model_free(ComposeModel *project)
{
    if (!project)
        return;
    json_decref(project->model);
    json_decref(project->files);
    json_decref(project->env_files);
    json_decref(project->variables);
    desired_free(project->desired);
    g_free(project);
}
