/* Finding the files that the user did not name. */
#include "compose/loader.h"

#include "base/words.h"
#include "compose/envfile.h"

/* A stack file comes first: where both exist, the Compose file is the one for development. */
static const char *const usual_names[] = {
    "stack.yaml",          "stack.yml",          "docker-stack.yaml",
    "docker-stack.yml",    "compose.yaml",       "compose.yml",
    "docker-compose.yaml", "docker-compose.yml", NULL,
};

static void add_override(json_t *paths, const char *name)
{
    int stem = (int)(strrchr(name, '.') - name);
    for (const char *const *suffix = WORDS("yaml", "yml"); *suffix; suffix++) {
        g_autofree char *path = g_strdup_printf("%.*s.override.%s", stem, name, *suffix);
        if (json_array_size(paths) == 1 && g_file_test(path, G_FILE_TEST_EXISTS))
            json_array_append_new(paths, json_string(path));
    }
}

json_t *files_discover(Loader *loader, const Variables *variables)
{
    const char *listed = variables_get(variables, "COMPOSE_FILE");
    if (listed && *listed) {
        g_auto(GStrv) paths = g_strsplit(listed, ":", -1);
        return json_from_strv(paths);
    }

    json_t *paths = json_array();
    const char *chosen = NULL;
    for (const char *const *name = usual_names; *name; name++) {
        if (!g_file_test(*name, G_FILE_TEST_EXISTS))
            continue;
        if (chosen)
            diagnose_warning(loader->diagnostics, NOWHERE, "using %s, not %s; choose with -c",
                             chosen, *name);
        chosen = chosen ?: *name;
    }
    if (chosen) {
        json_array_append_new(paths, json_string(chosen));
        add_override(paths, chosen);
    } else {
        g_autofree char *names = words_either(usual_names);
        diagnose_error(loader->diagnostics, NOWHERE,
                       "no stack file here: name one with -c, or create %s", names);
    }
    return paths;
}

Variables *files_variables(Loader *loader, const Variables *outer, const json_t *env_files,
                           const char *directory)
{
    g_autoptr(Variables) from_files = variables_new(NULL);
    JSON_EACH (path, env_files)
        envfile_read(json_string_value(path), origins_of(loader->origins, path), ENV_DOTENV, outer,
                     from_files, loader->diagnostics);

    /* A directory of this name is somebody's Python environment. */
    g_autofree char *usual = g_build_filename(directory, ".env", NULL);
    if (json_array_size(env_files) == 0 && g_file_test(usual, G_FILE_TEST_EXISTS) &&
        !g_file_test(usual, G_FILE_TEST_IS_DIR))
        envfile_read(usual, NOWHERE, ENV_DOTENV, outer, from_files, loader->diagnostics);

    Variables *variables = variables_new(NULL);
    variables_add_missing(variables, outer);
    variables_add_missing(variables, from_files);
    return variables;
}
