#include "base/git.h"

#include "base/process.h"
#include "base/text.h"
#include "base/units.h"

#include <stdlib.h>

#define GIT_TIMEOUT (30 * SECOND)
#define HEAD_LINE "# branch.oid "

/* The last is for ssh, which would open the terminal. */
static const char *const no_prompts[][2] = {{"GIT_TERMINAL_PROMPT", "0"},
                                            {"GCM_INTERACTIVE", "never"},
                                            {"SSH_ASKPASS", "false"},
                                            {"SSH_ASKPASS_REQUIRE", "force"}};

char *git_output_within(const char *checkout, const char *const *arguments, int64_t timeout)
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
    for (size_t i = 0; i < G_N_ELEMENTS(no_prompts); i++)
        environment = g_environ_setenv(environment, no_prompts[i][0], no_prompts[i][1], TRUE);

    g_auto(ProcessResult) outcome = {0};
    const Command command = {(const char *const *)argv, NULL, timeout, environment};
    if (!process_run(&command, &outcome, NULL) || !outcome.succeeded)
        return NULL;
    return g_strdup(g_strchomp(outcome.out->str));
}

char *git_output(const char *checkout, const char *const *arguments)
{
    return git_output_within(checkout, arguments, GIT_TIMEOUT);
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
