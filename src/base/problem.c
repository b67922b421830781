#include "base/problem.h"

#include <glib.h>

static const char *const code_names[PROBLEM_CODES] = {
    [PROBLEM_OTHER] = "other",
    [PROBLEM_INVALID_FILE] = "invalid-file",
    [PROBLEM_INVALID_INPUT] = "invalid-input",
    [PROBLEM_VARIABLE] = "variable",
    [PROBLEM_UNSUPPORTED] = "unsupported",
    [PROBLEM_NOT_FOUND] = "not-found",
    [PROBLEM_OUTSIDE_CHECKOUT] = "outside-checkout",
    [PROBLEM_UNVERIFIED] = "unverified",
    [PROBLEM_UNREACHABLE] = "unreachable",
    [PROBLEM_BAD_REPLY] = "bad-reply",
    [PROBLEM_REFUSED] = "refused",
    [PROBLEM_LOCKED] = "locked",
    [PROBLEM_STALE_PLAN] = "stale-plan",
    [PROBLEM_TIMEOUT] = "timeout",
    [PROBLEM_INTERRUPTED] = "interrupted",
    [PROBLEM_WOULD_REFUSE] = "would-refuse",
    [PROBLEM_WOULD_NOT_START] = "would-not-start",
    [PROBLEM_UNPLACEABLE] = "unplaceable",
    [PROBLEM_PORT_TAKEN] = "port-taken",
    [PROBLEM_NAME_TAKEN] = "name-taken",
    [PROBLEM_IN_USE] = "in-use",
    [PROBLEM_IMAGE_MISSING] = "image-missing",
    [PROBLEM_IMAGE_UNCHECKED] = "image-unchecked",
    [PROBLEM_NO_CREDENTIALS] = "no-credentials",
    [PROBLEM_NOT_COMPARED] = "not-compared",
    [PROBLEM_NOT_PRUNED] = "not-pruned",
    [PROBLEM_SIDE_EFFECT] = "side-effect",
    [PROBLEM_HISTORY] = "history",
    [PROBLEM_NODE] = "node",
    [PROBLEM_OTHER_PROJECT] = "other-project",
    [PROBLEM_NO_BUILDER] = "no-builder",
    [PROBLEM_NO_SYNC] = "no-sync",
    [PROBLEM_NOT_READY] = "not-ready",
    [PROBLEM_ROLLOUT_PAUSED] = "rollout-paused",
    [PROBLEM_ROLLOUT_FAILED] = "rollout-failed",
    [PROBLEM_INCOMPLETE] = "incomplete",
    [PROBLEM_HELD_BACK] = "held-back",
    [PROBLEM_BUILD_FAILED] = "build-failed",
};

const char *problem_code_name(ProblemCode code)
{
    return code_names[code];
}

/* In one pass, so that a "%" in the message or the argument stays as it is. */
char *remedy_apply(const char *spelling, const char *message, const char *argument)
{
    if (!spelling)
        return g_strdup(message);
    g_auto(GStrv) words = g_strsplit(argument ?: "", " ", -1);
    guint count = g_strv_length(words);
    GString *text = g_string_new(NULL);
    for (const char *c = spelling; *c; c++) {
        if (*c != '%') {
            g_string_append_c(text, *c);
        } else if (*++c == '{') {
            int length = (int)strcspn(c + 1, "}");
            for (guint i = 0; i + 1 < count; i++)
                g_string_append_printf(text, "%.*s%s", length, c + 1, words[i]);
            c += length + 1;
        } else if (*c == 'z') {
            g_string_append(text, count ? words[count - 1] : "");
        } else {
            g_string_append(text, *c == 'm' ? message : argument ?: "");
        }
    }
    return g_string_free(text, FALSE);
}
