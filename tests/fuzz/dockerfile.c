/* The input is read as a Dockerfile, and as a .dockerignore. */
#include "build/dockerfile.h"
#include "build/ignore.h"
#include "fuzz.h"

#define DIGEST "sha256:1111111111111111111111111111111111111111111111111111111111111111"

static void read_as_patterns(const char *text, Diagnostics *diagnostics)
{
    g_autoptr(IgnoreRules) rules = ignore_parse(text, "input", diagnostics);
    if (!rules)
        return;
    g_autofree bool *matched = g_new0(bool, ignore_count(rules) + 1);
    bool skipped = ignore_excludes(rules, "a", matched) && !ignore_may_restore(rules, "a");
    /* A walk that skips a directory misses nothing. */
    g_assert_true(ignore_excludes(rules, "a/b", matched) || !skipped);
}

static guint count_lines(const char *text)
{
    guint count = 0;
    for (const char *c = text; *c; c++)
        count += c == text || c[-1] == '\n';
    return count;
}

void fuzz(GBytes *input, Diagnostics *diagnostics)
{
    gsize size = 0;
    const char *bytes = g_bytes_get_data(input, &size);
    g_autofree char *text = g_strndup(bytes ?: "", size);
    read_as_patterns(text, diagnostics);

    g_autoptr(Dockerfile) dockerfile = dockerfile_parse(text);
    const DockerfileUse use = {0};
    json_auto_t *bases = json_object();
    dockerfile_find_bases(dockerfile, &use, "input", bases, diagnostics);
    json_auto_t *digests = json_object();
    JSON_EACH_MEMBER (base, runs, bases)
        json_object_set_new(digests, base, json_string(DIGEST));
    g_autofree char *pinned = dockerfile_pin(dockerfile, &use, "linux/amd64", digests);
    /* A builder's line numbers are those of the user's file. */
    g_assert_cmpuint(count_lines(pinned), ==, count_lines(text));
}
