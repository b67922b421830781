#include "image/scalars.h"

#include "image/platform.h"
#include "image/reference.h"

static json_t *refuse_with(const Reader *reader, Position position, const GError *error)
{
    diagnose_failure(reader->diagnostics, position, error);
    return NULL;
}

json_t *parse_image(const Reader *reader, const char *text, Position position, const Schema *schema)
{
    if (!*text)
        return reader_refuse(reader, text, position, schema);
    g_autoptr(GError) error = NULL;
    g_autoptr(Image) image = image_parse(text, &error);
    return image ? json_string(text) : refuse_with(reader, position, error);
}

json_t *parse_platform(const Reader *reader, const char *text, Position position,
                       G_GNUC_UNUSED const Schema *schema)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *platform = *text ? platform_parse(text, &error) : g_strdup("");
    return platform ? json_string(platform) : refuse_with(reader, position, error);
}
