#include "pipeline/model.h"

char *pipeline_slug(const char *name, size_t limit)
{
    g_autofree char *composed = g_utf8_normalize(name, -1, G_NORMALIZE_NFC);
    g_autofree char *ascii = g_str_to_ascii(composed, "C");
    GString *slug = g_string_new(NULL);
    for (const char *c = ascii; *c && slug->len < limit; c++)
        if (g_ascii_isalnum(*c))
            g_string_append_c(slug, g_ascii_tolower(*c));
        else if (slug->len && !g_str_has_suffix(slug->str, "-"))
            g_string_append_c(slug, '-');
    if (g_str_has_suffix(slug->str, "-"))
        g_string_truncate(slug, slug->len - 1);
    return g_string_free(slug->len ? slug : g_string_append_c(slug, 'x'), FALSE);
}
