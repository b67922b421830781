#include "compose/internal.h"

#include "compose/directories_internal.h"
#include "document/deferred.h"
#include "document/merge_tags.h"
#include "document/yaml_tree.h"

static void tree_free(void *tree)
{
    yaml_tree_free(tree);
}

static void scope_free(void *variables)
{
    variables_free(variables);
}

static void content_unref(void *data)
{
    g_bytes_unref(data);
}

static void sources_free(ComposeSources *sources)
{
    if (!sources)
        return;
    variables_free(sources->environment);
    variables_free(sources->variables);
    json_decref(sources->profiles);
    g_hash_table_unref(sources->trees);
    g_free(sources->directory);
    g_free(sources);
}

/* Takes over both arguments. */
static ComposeModel *model_new(Origins *origins, json_t *variables)
{
    ComposeModel *model = g_new(ComposeModel, 1);
    *model = (ComposeModel){
        .contents = g_hash_table_new_full(NULL, NULL, json_release, content_unref),
        .origins = origins,
        .not_chosen = json_object(),
        .features = json_object(),
        .variables = variables,
        .confidential = json_array(),
        .ciphertexts = json_object(),
        .secret_values = json_array(),
        .decrypted = g_hash_table_new_full(NULL, NULL, content_unref, NULL),
    };
    return model;
}

static Loader loader_for(const ComposeInput *input, ComposeSources *sources, ComposeModel *result,
                         Diagnostics *diagnostics)
{
    return (Loader){
        .input = input,
        .sources = sources,
        .result = result,
        .including = json_array(),
        .included = json_object(),
        .included_variables = g_ptr_array_new_with_free_func(scope_free),
        .scopes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .hints = json_object(),
        .origins = result->origins,
        .diagnostics = diagnostics,
    };
}

static void loader_clear(Loader *loader)
{
    json_decref(loader->including);
    json_decref(loader->included);
    g_ptr_array_unref(loader->included_variables);
    g_hash_table_unref(loader->scopes);
    json_decref(loader->hints);
    deferred_free(loader->deferred);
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

    bool valid = name && stack_name_is_valid(name);
    if (name && !valid)
        diagnose_as(
            loader->diagnostics, SEVERITY_ERROR,
            DIAGNOSIS(PROBLEM_INVALID_INPUT, strchr(name, '.') ? REMEDY_GIVE_AS_FILE : REMEDY_NONE),
            position, NULL, "\"%s\" " STACK_NAME_RULE, name);
    /* A directory's name would make a second stack of the same files checked out elsewhere. */
    if (!name && !loader->input->name_by_directory && !loader->result->incomplete)
        diagnose_as(loader->diagnostics, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_INVALID_INPUT), NOWHERE,
                    NULL,
                    "the stack has no name: give one as an argument, or as \"name\" in the file");
    return valid ? g_strdup(name) : name_from_directory(set->directory);
}

/* Copies Compose's other spellings, such as `scale`, to their place under `deploy`. */
static void fold_into_deploy(Loader *loader, json_t *service)
{
    static const struct {
        const char *key, *in_deploy;
    } spellings[] = {
        {"scale", "deploy.replicas"},
        {"cpus", "deploy.resources.limits.cpus"},
        {"mem_limit", "deploy.resources.limits.memory"},
        {"pids_limit", "deploy.resources.limits.pids"},
        {"mem_reservation", "deploy.resources.reservations.memory"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        json_t *value = json_at(service, spellings[i].key);
        const json_t *other = json_at(service, spellings[i].in_deploy);
        if (value && other && !json_same(value, other))
            report_error(loader, value, "", "%s and %s differ; keep only the second",
                         spellings[i].key, spellings[i].in_deploy);
        else if (value)
            json_put(service, spellings[i].in_deploy, json_incref(value));
    }
}

/* From the merged files to the finished model. */
static void resolve(Loader *loader, const FileSet *set)
{
    ComposeModel *model = loader->result;
    model->builds = loader->input->build ? json_object() : NULL;
    names_resolve(loader, model->merged, model->name);
    environment_capture(loader, model->merged, set->variables);
    model->excluded = selection_exclude(loader, model->merged, model->name);
    model->unused = selection_unused(model->merged);
    if (loader->deferred)
        deferred_report(loader->deferred, model->merged, model->unused, loader->origins,
                        loader->diagnostics);
    environment_resolve(loader, model->merged, set->variables);

    model->merged = tags_strip(model->merged, model->features);
    json_put(model->merged, "name", json_string(model->name));
    json_put(model->merged, "version", NULL);

    if (model->unread)
        unread_remove(loader, model->merged);
    model->expanded = directories_expand(loader, model->merged);
    JSON_EACH_MEMBER (key, service, json_at(model->expanded, "services"))
        fold_into_deploy(loader, service);
    builds_resolve(loader);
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
    g_autofree char *here = path_absolute(loader, ".");
    if (json_is_blank(env_files))
        files_add_default_env(loader, env_files, here);
    g_autoptr(Variables) variables =
        files_variables(loader, loader->sources->environment, env_files, NULL);
    return files_discover(loader, variables);
}

static char *directory_of(const Loader *loader, const char *path)
{
    g_autofree char *absolute = path_absolute(loader, path);
    /* `-c <(command)` has no directory of its own. */
    return g_str_has_prefix(absolute, "/dev/fd/") || g_str_equal(absolute, "/dev/stdin")
               ? path_absolute(loader, ".")
               : g_path_get_dirname(absolute);
}

/* Finds the stack files, and reads the variables for them. False if there is no stack file. */
static bool find_sources(Loader *loader)
{
    ComposeModel *model = loader->result;
    ComposeSources *sources = loader->sources;
    model->env_files = files_named_env(loader);
    bool default_env = json_is_blank(model->env_files);
    model->files = stack_files(loader, model->env_files);
    if (json_array_size(model->files) == 0)
        return false;

    const char *first = json_text(json_array_get(model->files, 0), "");
    g_autofree char *name = path_to_show(loader, first);
    model->start = position_in_text(name, "", 0);
    sources->directory = directory_of(loader, first);
    if (default_env)
        files_add_default_env(loader, model->env_files, sources->directory);
    sources->variables = files_variables(loader, sources->environment, model->env_files, NULL);
    sources->profiles = active_profiles(loader->input, sources->variables);
    return true;
}

int64_t compose_input_size(const ComposeInput *input)
{
    g_autoptr(Diagnostics) ignored = diagnostics_new();
    g_autoptr(Variables) variables = variables_new(input->environment);
    Loader loader = {.input = input, .diagnostics = ignored};
    json_auto_t *paths = input->files && *input->files ? paths_from(input->files)
                                                       : files_discover(&loader, variables);
    int64_t size = 0;
    JSON_EACH (path, paths)
        size += path_size(&loader, json_text(path, ""));
    return size;
}

ComposeModel *compose_load(const ComposeInput *input, Diagnostics *diagnostics)
{
    g_autoptr(ComposeModel) model = model_new(origins_new(), json_object());
    ComposeSources *sources = model->sources = g_new0(ComposeSources, 1);
    sources->environment = variables_new(input->environment);
    sources->environment->asked = model->variables;
    sources->trees = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, tree_free);
    g_auto(Loader) loader = loader_for(input, sources, model, diagnostics);
    loader.deferred = deferred_new();
    model->root = input->root;
    if (!find_sources(&loader))
        return NULL;

    const FileSet set = {model->files, sources->directory, sources->variables};
    model->name = stack_name(&loader, &set);
    variables_set(set.variables, "COMPOSE_PROJECT_NAME", model->name);
    model->merged = documents_load(&loader, &set);
    model->has_lone_dollars = loader.lone_dollars.met;
    if (model->incomplete) {
        deferred_report(loader.deferred, NULL, NULL, loader.origins, diagnostics);
    } else {
        resolve(&loader, &set);
        contents_read(&loader, model->expanded);
        builds_withhold_secrets(model);
    }
    if (!diagnostics->errors)
        model->divergences = divergences_find(&loader, &set, model->merged);
    return g_steal_pointer(&model);
}

ComposeModel *compose_load_as_docker(const ComposeInput *input, const ComposeModel *first)
{
    g_autoptr(Diagnostics) ignored = diagnostics_new();
    ComposeModel *model = model_new(origins_ref(first->origins), json_incref(first->variables));
    g_auto(Loader) loader = loader_for(input, first->sources, model, ignored);
    loader.lone_dollars.drop = true;

    const FileSet set = {first->files, first->sources->directory, first->sources->variables};
    model->name = g_strdup(first->name);
    model->unread = first->unread ? json_object() : NULL;
    model->merged = documents_load(&loader, &set);
    resolve(&loader, &set);
    builds_withhold_secrets(model);
    return model;
}

void compose_model_free(ComposeModel *model)
{
    if (!model)
        return;
    g_free(model->name);
    json_decref(model->merged);
    json_decref(model->expanded);
    g_hash_table_unref(model->contents);
    origins_free(model->origins);
    json_decref(model->excluded);
    json_decref(model->not_chosen);
    json_decref(model->unused);
    json_decref(model->features);
    json_decref(model->divergences);
    json_decref(model->files);
    json_decref(model->env_files);
    json_decref(model->variables);
    json_decref(model->confidential);
    json_decref(model->ciphertexts);
    json_decref(model->builds);
    json_decref(model->build_secrets);
    json_decref(model->secret_values);
    g_hash_table_unref(model->decrypted);
    json_decref(model->unread);
    sources_free(model->sources);
    g_free(model);
}
