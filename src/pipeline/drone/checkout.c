#include "pipeline/drone/checkout_internal.h"

#include "base/git.h"
#include "base/text.h"

#include <glib.h>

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
    return git_output(checkout, WORDS("symbolic-ref", "HEAD"));
}

char *checkout_origin(const char *checkout)
{
    return git_output(checkout, WORDS("config", "--get", "remote.origin.url"));
}

char *checkout_commit(const char *checkout, const char *revision, const char *format)
{
    g_autofree char *option = g_strconcat("--format=", format, NULL);
    return git_output(checkout, WORDS("log", "-1", "--no-show-signature", option,
                                      "--end-of-options", revision, "--"));
}

char *checkout_default_branch(const char *checkout)
{
    g_autofree char *is_bare = git_output(checkout, WORDS("rev-parse", "--is-bare-repository"));
    if (g_strcmp0(is_bare, "true") == 0) {
        g_autofree char *head = checkout_head(checkout);
        return word_after(head, "refs/heads/");
    }
    /* Unlike symbolic-ref, this fails if that branch has since been deleted. */
    g_autofree char *head =
        git_output(checkout, WORDS("rev-parse", "--verify", "--symbolic-full-name",
                                   "refs/remotes/origin/HEAD"));
    return word_after(head, "refs/remotes/origin/");
}

char *checkout_ask_default_branch(const char *checkout, const char *remote, int64_t timeout)
{
    g_autofree char *listing =
        checkout ? git_run(&(Git){checkout, timeout},
                           WORDS("ls-remote", "--symref", "--", remote, "HEAD"), NULL)
                 : NULL;
    return word_after(listing, "ref: refs/heads/");
}
