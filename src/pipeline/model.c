#include "pipeline/model.h"

void pipeline_step_free(PipelineStep *step)
{
    json_decref(step->spec);
    g_free(step->container);
    g_free(step->host_name);
    g_ptr_array_unref(step->dependencies);
    g_free(step);
}

void pipeline_free(Pipeline *pipeline)
{
    json_decref(pipeline->spec);
    g_free(pipeline->left_out);
    g_ptr_array_unref(pipeline->dependencies);
    g_free(pipeline->platform);
    json_decref(pipeline->selector);
    g_free(pipeline->volume_path);
    g_free(pipeline->workspace);
    json_decref(pipeline->variables);
    g_ptr_array_unref(pipeline->steps);
    json_decref(pipeline->skipped_steps);
    g_free(pipeline);
}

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
