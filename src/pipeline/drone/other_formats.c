#include "pipeline/drone/other_formats_internal.h"

#include "base/text.h"

#define WOODPECKER "this is a Woodpecker file"

static bool has_any(const YamlNode *root, const char *const *keys)
{
    for (; *keys; keys++)
        if (yaml_get(root, *keys))
            return true;
    return false;
}

const char *other_format_of_document(const YamlNode *root)
{
    /* The first row that fits counts. A document must have `key`, and one of `others` if any. */
    const struct {
        const char *key, *const *others, *format;
    } formats[] = {
        {"pool", NULL, "this is an Azure Pipelines file"},
        {"steps", WORDS("when", "matrix", "labels", "skip_clone", "runs_on", "variables"),
         WOODPECKER},
        {"pipeline", WORDS("when", "labels", "skip_clone", "runs_on", "depends_on"), WOODPECKER},
        {"pipeline", NULL, "this is the format of Drone 0.8"},
        {"jobs", WORDS("on"), "this is a GitHub Actions file"},
        {"jobs", WORDS("version"), "this is a CircleCI file"},
        {"language", NULL, "this is a Travis CI file"},
        {"stages", NULL, "this is a GitLab CI file"},
        {"pipelines", NULL, "this is a Bitbucket Pipelines file"},
    };
    const YamlNode *steps = yaml_get(root, "steps");
    if (steps && steps->kind == YAML_MAPPING)
        return WOODPECKER;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (yaml_get(root, formats[i].key) &&
            (!formats[i].others || has_any(root, formats[i].others)))
            return formats[i].format;
    return NULL;
}

const char *other_format_of_name(const char *name)
{
    static const char *const formats[][2] = {
        {"(^|/)\\.woodpecker[./]", WOODPECKER},
        {"\\.jsonnet\\z", "this is Jsonnet, which \"drone jsonnet --stream\" turns into YAML"},
        {"\\.star(lark)?\\z", "this is Starlark, which \"drone starlark\" turns into YAML"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_regex_match_simple(formats[i][0], name, G_REGEX_RAW, 0))
            return formats[i][1];
    return NULL;
}
