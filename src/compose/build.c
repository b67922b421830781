#include "compose/build.h"

#include "document/assignments.h"
#include "document/scalars.h"

static bool is_directory(const char *context)
{
    return !strstr(context, "://") && !g_str_has_prefix(context, "git@") &&
           !g_str_has_prefix(context, "github.com/") && !g_str_has_prefix(context, CONTEXT_SERVICE);
}

json_t *parse_build_context(const Reader *reader, const char *text, Position position,
                            const Schema *schema)
{
    return (is_directory(text) ? parse_path : parse_text)(reader, text, position, schema);
}

json_t *parse_build(const Reader *reader, const char *text, Position position, const Schema *schema)
{
    json_t *context = parse_build_context(reader, text, position, schema);
    return context ? json_pack("{so}", "context", origins_note(reader->origins, context, position))
                   : NULL;
}

json_t *read_named_paths(const Reader *reader, const YamlNode *node, const Schema *schema)
{
    json_t *paths = read_assignments(reader, node, schema);
    JSON_EACH_MEMBER (name, value, paths) {
        const char *written = json_text(value, "");
        g_autofree char *absolute =
            *written && is_directory(written) ? reader_path(reader, written) : NULL;
        if (absolute)
            json_string_set_nocheck(value, absolute);
    }
    return paths;
}

const char *build_secret_id(const json_t *use)
{
    return json_text_or(use, "target", json_text(use, "source"));
}

const char *build_context_service(const json_t *context)
{
    const char *text = json_text(context, "");
    return g_str_has_prefix(text, CONTEXT_SERVICE) ? text + strlen(CONTEXT_SERVICE) : NULL;
}

void identify_build_secret(const json_t *use, GPtrArray *keys)
{
    g_ptr_array_add(keys, g_strdup(build_secret_id(use)));
}

void drop_other_dockerfile(json_t *older, const json_t *newer)
{
    if (json_at(newer, "dockerfile"))
        json_object_del(older, "dockerfile_inline");
    if (json_at(newer, "dockerfile_inline"))
        json_object_del(older, "dockerfile");
}
