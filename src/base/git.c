#include "base/git.h"

#include "base/process.h"
#include "base/text.h"
#include "base/units.h"

#include <stdlib.h>

#define GIT_TIMEOUT (30 * SECOND)
#define HEAD_LINE "# branch.oid "

char *git_output(const char *checkout, const char *const *arguments)
{
    if (!checkout)
        return NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "git", "-C", checkout, NULL);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);

    /* In a hook these name the hook's own repository, and they would win over -C. */
    g_auto(GStrv) environment = g_get_environ();
    for (const char *const *name = WORDS("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"); *name;
         name++)
        environment = g_environ_unsetenv(environment, *name);

    g_auto(ProcessResult) outcome = {0};
    const Command command = {(const char *const *)argv, NULL, GIT_TIMEOUT, environment};
    if (!process_run(&command, &outcome, NULL) || !outcome.succeeded)
        return NULL;
    return g_strdup(g_strchomp(outcome.out->str));
}

/* git refuses a path outside the checkout, and lists one that is ignored. */
static bool tracks_all(const char *checkout, char *const *files)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "--literal-pathspecs", "ls-files", "--others", "--", NULL);
    for (; *files; files++) {
        g_autofree char *path = realpath(*files, NULL);
        if (!path)
            return false;
        g_strv_builder_add(builder, path);
    }
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    g_autofree char *untracked = git_output(checkout, (const char *const *)arguments);
    return untracked && !*untracked;
}

GitCommit git_commit_of(char *const *files)
{
    g_autofree char *first = *files ? realpath(*files, NULL) : NULL;
    g_autofree char *checkout = first ? g_path_get_dirname(first) : NULL;
    g_autofree char *status =
        git_output(checkout, WORDS("--no-optional-locks", "status", "--porcelain=v2", "--branch",
                                   "--no-ahead-behind", "--untracked-files=no"));
    g_auto(GStrv) lines = g_strsplit(status ?: "", "\n", -1);
    GitCommit commit = {0};
    for (char **line = lines; *line; line++) {
        /* Before the first commit, the ID is "(initial)". */
        if (!commit.id && g_str_has_prefix(*line, HEAD_LINE) &&
            g_ascii_isxdigit((*line)[strlen(HEAD_LINE)]))
            commit.id = g_strdup(*line + strlen(HEAD_LINE));
        commit.dirty |= **line != '#';
    }
    commit.dirty = commit.id && (commit.dirty || !tracks_all(checkout, files));
    return commit;
}
