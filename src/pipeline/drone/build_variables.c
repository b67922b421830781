#include "pipeline/drone/build_variables.h"

#include "base/git.h"
#include "base/text.h"

#define TAGS "refs/tags/"
#define HEADS "refs/heads/"

/* Gives `value` to each of the names, which have spaces between them. */
static void set(json_t *variables, const char *names, const char *value)
{
    g_autofree char *valid = g_utf8_make_valid(value ?: "", -1);
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    for (char **name = each; *name; name++)
        json_object_set_new(variables, *name, json_string(valid));
}

/* Each capture group that matched sets the next of `names`. Returns whether `text` matches. */
static bool set_groups(json_t *variables, const char *pattern, const char *const *names,
                       const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, text, 0, &match))
        return false;
    for (int i = 0; names[i]; i++) {
        g_autofree char *group = g_match_info_fetch(match, i + 1);
        if (group && *group)
            set(variables, names[i], group);
    }
    return true;
}

static void describe_tag(json_t *variables, const char *tag)
{
    set(variables, "DRONE_TAG", tag);
    if (!set_groups(variables, "^v?(((\\d+)\\.(\\d+)\\.(\\d+))(?:-([^+]+))?(?:\\+(.+))?)\\z",
                    WORDS("DRONE_SEMVER", "DRONE_SEMVER_SHORT", "DRONE_SEMVER_MAJOR",
                          "DRONE_SEMVER_MINOR", "DRONE_SEMVER_PATCH", "DRONE_SEMVER_PRERELEASE",
                          "DRONE_SEMVER_BUILD"),
                    tag))
        set(variables, "DRONE_SEMVER_ERROR", "the tag is not a semantic version");
    set_groups(variables, "^v?((((\\d+)\\.(\\d+))(?:\\.([^-]+))?)(?:-(.+))?)\\z",
               WORDS("DRONE_CALVER", "DRONE_CALVER_SHORT", "DRONE_CALVER_MAJOR_MINOR",
                     "DRONE_CALVER_MAJOR", "DRONE_CALVER_MINOR", "DRONE_CALVER_MICRO",
                     "DRONE_CALVER_MODIFIER"),
               tag);
}

static char *choose_ref(const BuildInfo *build)
{
    if (build->ref)
        return g_strdup(build->ref);
    if (build->tag || build->branch)
        return g_strconcat(build->tag ? TAGS : HEADS, build->tag ?: build->branch, NULL);
    return git_output(build->checkout, WORDS("symbolic-ref", "HEAD")) ?: g_strdup("");
}

static void describe_ref(json_t *variables, const BuildInfo *build)
{
    g_autofree char *ref = choose_ref(build);
    bool is_tag = g_str_has_prefix(ref, TAGS);
    bool is_pull = set_groups(variables, "^refs/(?:pull|pull-requests?|merge-requests)/(\\d+)",
                              WORDS("DRONE_PULL_REQUEST"), ref);
    if (is_tag)
        describe_tag(variables, ref + strlen(TAGS));
    set(variables, "DRONE_COMMIT_REF", ref);
    set(variables, "DRONE_BRANCH DRONE_COMMIT_BRANCH DRONE_SOURCE_BRANCH DRONE_TARGET_BRANCH",
        build->branch
            ?: g_str_has_prefix(ref, HEADS) ? ref + strlen(HEADS)
                                            : "");
    const char *implied = build->target ? "promote"
                          : is_tag      ? "tag"
                          : is_pull     ? "pull_request"
                                        : "push";
    set(variables, "DRONE_BUILD_EVENT", build->event ?: implied);
}

static char *read_commit(const char *checkout, const char *revision)
{
    return git_output(checkout,
                      WORDS("log", "-1", "--no-show-signature", "--format=%H%n%an%n%ae%n%B",
                            "--end-of-options", revision, "--"));
}

static bool describe_commit(json_t *variables, const BuildInfo *build, GError **error)
{
    const char *revision = build->commit ?: json_text_or(variables, "DRONE_COMMIT_REF", "HEAD");
    g_autofree char *text = read_commit(build->checkout, revision);
    if (!text && !build->commit)
        text = read_commit(build->checkout, "HEAD");
    if (!text && build->commit &&
        !g_regex_match_simple("^[0-9a-fA-F]{4,64}\\z", build->commit, G_REGEX_RAW, 0))
        return fail(error, ERROR_INVALID, "\"%s\" is neither a commit of the checkout nor a hash",
                    build->commit);

    g_autofree char *padded = g_strconcat(text ?: build->commit ?: "", "\n\n\n", NULL);
    g_auto(GStrv) lines = g_strsplit(padded, "\n", 4);
    set(variables, "DRONE_COMMIT DRONE_COMMIT_SHA DRONE_COMMIT_AFTER", lines[0]);
    set(variables, "DRONE_COMMIT_AUTHOR DRONE_COMMIT_AUTHOR_NAME", lines[1]);
    set(variables, "DRONE_COMMIT_AUTHOR_EMAIL", lines[2]);
    set(variables, "DRONE_COMMIT_MESSAGE", g_strchomp(lines[3]));
    set(variables, "GIT_AUTHOR_NAME GIT_COMMITTER_NAME", *lines[1] ? lines[1] : "drone");
    set(variables, "GIT_AUTHOR_EMAIL GIT_COMMITTER_EMAIL", *lines[2] ? lines[2] : "noreply@drone");
    return true;
}

static char *replace(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL) ?: g_strdup("");
}

/* A pod has no SSH key, and a password in a URL would show in every manifest. */
static void describe_remote(json_t *variables, const BuildInfo *build)
{
    g_autofree char *origin =
        build->remote ? g_strdup(build->remote)
                      : git_output(build->checkout, WORDS("config", "--get", "remote.origin.url"));
    g_autofree char *bare = replace(origin ?: "", "^(https?://)[^/]*@", "\\1");
    g_autofree char *url =
        replace(bare, "^(?|ssh://(?:[^/]*@)?([^/:]+)(?::\\d+)?/|(?:[^/:]*@)?([^/:]+):(?!//)/?)",
                "https://\\1/");
    g_autofree char *link = replace(url, "(\\.git)?/*\\z", "");
    set(variables, "DRONE_REMOTE_URL DRONE_GIT_HTTP_URL", url);
    set(variables, "DRONE_GIT_SSH_URL", g_str_equal(url, bare) ? "" : bare);
    set(variables, "DRONE_REPO_LINK", link);

    g_autofree char *path = replace(link, "^\\w+://[^/]*/?", "");
    const char *repo = build->repo ?: path, *slash = strrchr(repo, '/');
    g_autofree char *owner = g_strndup(repo, slash ? (size_t)(slash - repo) : 0);
    set(variables, "DRONE_REPO", repo);
    set(variables, "DRONE_REPO_OWNER DRONE_REPO_NAMESPACE", owner);
    set(variables, "DRONE_REPO_NAME", slash ? slash + 1 : repo);
}

json_t *build_variables(const BuildInfo *build, GError **error)
{
    json_auto_t *variables = json_object();
    set(variables, "CI DRONE", "true");
    set(variables, "GIT_TERMINAL_PROMPT", "0");
    set(variables, "DRONE_REPO_SCM", "git");
    set(variables, "DRONE_BUILD_NUMBER", build->number ?: "1");
    g_autofree char *started = g_strdup_printf("%" G_GINT64_FORMAT, build->started);
    set(variables, "DRONE_BUILD_CREATED DRONE_BUILD_STARTED", started);
    set(variables, "DRONE_DEPLOY_TO", build->target);
    describe_remote(variables, build);
    describe_ref(variables, build);
    if (!describe_commit(variables, build, error))
        return NULL;

    for (char *const *assignment = build->assignments; assignment && *assignment; assignment++) {
        if (!g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*=", *assignment, G_REGEX_RAW, 0)) {
            fail(error, ERROR_INVALID,
                 "a variable is NAME=VALUE, with letters, digits and \"_\" in its name");
            return NULL;
        }
        g_auto(GStrv) parts = g_strsplit(*assignment, "=", 2);
        set(variables, parts[0], parts[1]);
    }
    return g_steal_pointer(&variables);
}
