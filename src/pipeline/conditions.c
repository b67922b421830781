#include "pipeline/conditions.h"

/* Appends the regular expression for the glob's token at `c`. Returns the token's length. */
static size_t translate(GString *pattern, const char *glob, const char *c, unsigned *braces)
{
    if (g_str_has_prefix(c, "**") && (c == glob || c[-1] == '/') && (!c[2] || c[2] == '/')) {
        g_string_append(pattern, c[2] ? "(?:.*/)?" : ".*");
        return c[2] ? 3 : 2;
    }
    if (*c == '[') {
        size_t length = strcspn(c, "]");
        length += c[length] == ']';
        g_string_append_len(pattern, c, (gssize)length);
        return length;
    }
    const char *special = *c == '*'              ? "[^/]*"
                          : *c == '?'            ? "[^/]"
                          : *c == '{'            ? "(?:"
                          : *c == ',' && *braces ? "|"
                          : *c == '}' && *braces ? ")"
                                                 : NULL;
    if (special) {
        *braces = *braces + (*c == '{') - (*c == '}');
        g_string_append(pattern, special);
        return 1;
    }
    size_t escaped = *c == '\\' && c[1];
    g_string_append_printf(pattern, g_ascii_ispunct(c[escaped]) ? "\\%c" : "%c", c[escaped]);
    return 1 + escaped;
}

static GRegex *compile(const char *glob)
{
    g_autoptr(GString) pattern = g_string_new("^(?:");
    unsigned braces = 0;
    for (const char *c = glob; *c;)
        c += translate(pattern, glob, c, &braces);
    return g_regex_new(g_string_append(pattern, ")\\z")->str, G_REGEX_DOTALL, 0, NULL);
}

bool conditions_glob_is_valid(const char *glob)
{
    g_autoptr(GRegex) regex = compile(glob);
    return regex != NULL;
}

static bool any_matches(const json_t *globs, const char *value)
{
    JSON_EACH (glob, globs) {
        g_autoptr(GRegex) regex = compile(json_text(glob, ""));
        if (regex && g_regex_match(regex, value, 0, NULL))
            return true;
    }
    return false;
}

static bool matches(const json_t *condition, const char *value)
{
    const json_t *included = json_at(condition, "include");
    return !any_matches(json_at(condition, "exclude"), value) &&
           (json_is_blank(included) || any_matches(included, value));
}

RunsOn conditions_runs_on(const json_t *conditions)
{
    const json_t *status = json_at(conditions, "status");
    if (json_is_blank(json_at(status, "include")) && json_is_blank(json_at(status, "exclude")))
        return (RunsOn){.on_success = true};
    return (RunsOn){matches(status, "success"), matches(status, "failure")};
}

const char *conditions_unmet(const json_t *conditions, const json_t *variables)
{
    static const struct {
        const char *key, *variable;
    } subjects[] = {
        {"event", "DRONE_BUILD_EVENT"},    {"branch", "DRONE_BRANCH"},
        {"ref", "DRONE_COMMIT_REF"},       {"repo", "DRONE_REPO"},
        {"target", "DRONE_DEPLOY_TO"},     {"action", "DRONE_BUILD_ACTION"},
        {"instance", "DRONE_SYSTEM_HOST"}, {"cron", "DRONE_CRON"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(subjects); i++)
        if (!matches(json_at(conditions, subjects[i].key),
                     json_text(variables, subjects[i].variable)))
            return subjects[i].key;
    return NULL;
}
