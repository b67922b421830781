#include "build/git_internal.h"

#include "base/process.h"
#include "base/text.h"
#include "base/units.h"

#include <stdlib.h>

#define GIT_TIMEOUT (10 * MINUTE)

bool git_is_url(const char *context)
{
    for (const char *const *start = WORDS("git://", "ssh://", "git@", "github.com/"); *start;
         start++)
        if (g_str_has_prefix(context, *start))
            return true;
    return g_regex_match_simple("^https?://[^#]*\\.git(#|$)", context, 0, 0);
}

static char **git_environment(void)
{
    char **environment = g_environ_setenv(g_get_environ(), "GIT_TERMINAL_PROMPT", "0", TRUE);
    /* These are set in a hook, and would point git at the user's own repository. */
    for (const char *const *name = WORDS("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
                                         "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY");
         *name; name++)
        environment = g_environ_unsetenv(environment, *name);
    return environment;
}

static bool run_git(const char *directory, const char *const *arguments, GError **error)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    /* The files must be the same for every user. */
    for (const char *const *word = WORDS("git", "-C", directory, "-c", "core.autocrlf=false", "-c",
                                         "core.hooksPath=/dev/null");
         *word; word++)
        g_ptr_array_add(argv, (char *)*word);
    for (; *arguments; arguments++)
        g_ptr_array_add(argv, (char *)*arguments);
    g_ptr_array_add(argv, NULL);

    g_auto(GStrv) environment = git_environment();
    g_auto(ProcessResult) outcome = {0};
    const Command command = {(const char *const *)argv->pdata, NULL, GIT_TIMEOUT, environment};
    if (!process_run(&command, &outcome, error))
        return false;
    /* No message repeats the URL, which may hold a password. git leaves that out of its own. */
    g_autofree char *reason =
        g_utf8_make_valid(outcome.err->str, (gssize)strcspn(outcome.err->str, "\n"));
    return outcome.succeeded || fail(error, ERROR_UNREACHABLE, "git: %s", reason);
}

static bool fetch(const char *repository, const char *ref, const char *parent, const char *path,
                  GError **error)
{
    g_autofree char *url = g_strconcat(
        g_str_has_prefix(repository, "github.com/") ? "https://" : "", repository, NULL);
    return run_git(parent, WORDS("init", "-q", path), error) &&
           run_git(path, WORDS("remote", "add", "--", "origin", url), error) &&
           run_git(path, WORDS("fetch", "-q", "--depth=1", "--no-tags", "--", "origin", ref),
                   error) &&
           run_git(path, WORDS("checkout", "-q", "FETCH_HEAD"), error) &&
           run_git(path, WORDS("submodule", "update", "-q", "--init", "--recursive", "--depth=1"),
                   error);
}

char *git_check_out(const char *url, const char *parent, GError **error)
{
    g_auto(GStrv) halves = g_strsplit(url, "#", 2);
    const char *fragment = halves[1] ?: "", *colon = strchr(fragment, ':');
    g_autofree char *ref = g_strndup(fragment, strcspn(fragment, ":"));
    g_autofree char *identity = g_strconcat(halves[0], "#", ref, NULL);
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    g_autofree char *checkout = g_build_filename(parent, name, NULL);
    if (!g_file_test(checkout, G_FILE_TEST_EXISTS) &&
        !fetch(halves[0], *ref ? ref : "HEAD", parent, checkout, error)) {
        g_prefix_error(error, "cannot fetch the context: ");
        return NULL;
    }

    /* A link in the repository must not make a context of the user's own files. */
    g_autofree char *path = g_build_filename(checkout, colon ? colon + 1 : "", NULL);
    g_autofree char *top = realpath(checkout, NULL);
    g_autofree char *resolved = realpath(path, NULL);
    if (top && resolved && g_str_has_prefix(resolved, top) &&
        g_file_test(resolved, G_FILE_TEST_IS_DIR))
        return g_steal_pointer(&resolved);
    fail(error, ERROR_NOT_FOUND, "the repository has no directory %s", colon ? colon + 1 : ".");
    return NULL;
}
