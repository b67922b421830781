#include "pipeline/drone/checkout_internal.h"

#include "base/process.h"
#include "base/text.h"
#include "base/units.h"

#define LOCAL_TIMEOUT (30 * SECOND)

/* The last is for ssh, which would open the terminal. */
#define NO_PROMPTS                                                                                 \
    WORDS("GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS=false",                   \
          "SSH_ASKPASS_REQUIRE=force")

static char *run_git(const char *checkout, const char *const *arguments, int64_t timeout)
{
    if (!checkout)
        return NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "git", "-C", checkout, NULL);
    g_strv_builder_addv(words, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(words);

    g_auto(GStrv) environment = g_get_environ();
    for (const char *const *setting = NO_PROMPTS; *setting; setting++) {
        g_auto(GStrv) parts = g_strsplit(*setting, "=", 2);
        environment = g_environ_setenv(environment, parts[0], parts[1], TRUE);
    }
    g_auto(ProcessResult) outcome = {0};
    const Command command = {(const char *const *)argv, NULL, timeout, environment};
    if (!process_run(&command, &outcome, NULL) || !outcome.succeeded)
        return NULL;
    return g_strdup(g_strchomp(outcome.out->str));
}

static char *query(const char *checkout, const char *const *arguments)
{
    return run_git(checkout, arguments, LOCAL_TIMEOUT);
}

/* The word that follows `prefix`, if `text` starts with that. */
static char *word_after(const char *text, const char *prefix)
{
    if (!text || !g_str_has_prefix(text, prefix))
        return NULL;
    text += strlen(prefix);
    return g_strndup(text, strcspn(text, "\t\n"));
}

char *checkout_head(const char *checkout)
{
    return query(checkout, WORDS("symbolic-ref", "HEAD"));
}

char *checkout_origin(const char *checkout)
{
    return query(checkout, WORDS("config", "--get", "remote.origin.url"));
}

char *checkout_commit(const char *checkout, const char *revision, const char *format)
{
    g_autofree char *option = g_strconcat("--format=", format, NULL);
    return query(checkout, WORDS("log", "-1", "--no-show-signature", option, "--end-of-options",
                                 revision, "--"));
}

char *checkout_default_branch(const char *checkout)
{
    g_autofree char *is_bare = query(checkout, WORDS("rev-parse", "--is-bare-repository"));
    if (g_strcmp0(is_bare, "true") == 0) {
        g_autofree char *head = checkout_head(checkout);
        return word_after(head, "refs/heads/");
    }
    /* Unlike symbolic-ref, this fails if that branch has since been deleted. */
    g_autofree char *head = query(checkout, WORDS("rev-parse", "--verify", "--symbolic-full-name",
                                                  "refs/remotes/origin/HEAD"));
    return word_after(head, "refs/remotes/origin/");
}

char *checkout_ask_default_branch(const char *checkout, const char *remote, int64_t timeout)
{
    g_autofree char *listing =
        run_git(checkout, WORDS("ls-remote", "--symref", "--", remote, "HEAD"), timeout);
    return word_after(listing, "ref: refs/heads/");
}
