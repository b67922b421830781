#include "template/template.h"

#include "base/file.h"
#include "template/syntax_internal.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct Renderer {
    TemplateOptions options;
    Evaluation owner; /* of the variables, which outlive the evaluation of each template */
    const Value *variables;
};

Renderer *renderer_new(const TemplateOptions *options, Diagnostics *diagnostics)
{
    g_autoptr(Renderer) renderer = g_new(Renderer, 1);
    *renderer = (Renderer){*options, evaluation_start(options)};
    renderer->variables = options->variables ? value_from_json(&renderer->owner, options->variables)
                                             : map_new(&renderer->owner);
    if (renderer->variables)
        return g_steal_pointer(&renderer);
    diagnose_as(diagnostics, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_INVALID_INPUT), NOWHERE, NULL,
                "in the variables, %s", renderer->owner.fault);
    return NULL;
}

void renderer_free(Renderer *renderer)
{
    if (!renderer)
        return;
    evaluation_clear(&renderer->owner);
    g_free(renderer);
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE); /* or it leaks when the thread ends */
}

static bool has_markup(const char *data, size_t size)
{
    return memmem(data, size, "${", 2) || memmem(data, size, "%{", 2);
}

/* A template in Latin-1 or UTF-16 would otherwise go out unrendered, and nobody would know. */
static bool is_misencoded_template(const char *data, size_t size)
{
    if (size >= 2 && (memcmp(data, "\xff\xfe", 2) == 0 || memcmp(data, "\xfe\xff", 2) == 0))
        return memmem(data, size, "$\0{", 3) || memmem(data, size, "%\0{", 3);
    return !memchr(data, '\0', size) && has_markup(data, size);
}

static GBytes *render_text(const Renderer *renderer, const char *text, const char *path,
                           Diagnostics *diagnostics)
{
    g_auto(Evaluation) eval = evaluation_start(&renderer->options);
    eval.variables = renderer->variables;
    g_autoptr(Syntax) syntax = syntax_parse(&eval, text);
    const Value *result = syntax ? evaluate_template(&eval, syntax->root) : NULL;
    if (result)
        return g_bytes_new(result->text, result->length);

    g_autofree char *name = file_display_name(path);
    diagnose_error(diagnostics, position_in_text(name, text, eval.fault_offset), "%s", eval.fault);
    return NULL;
}

GBytes *renderer_render(const Renderer *renderer, GBytes *template, const char *path,
                        Diagnostics *diagnostics)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(template, &size);
    if (size == 0)
        return g_bytes_ref(template);
    if (g_utf8_validate_len(data, size, NULL)) {
        g_autofree char *text = g_strndup(data, size);
        size_t skipped = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
        return render_text(renderer, text + skipped, path, diagnostics);
    }
    if (is_misencoded_template(data, size)) {
        g_autofree char *name = file_display_name(path);
        diagnose_warning(diagnostics, (Position){g_intern_string(name)},
                         "this looks like a template, but is not UTF-8, so it is copied as it is; "
                         "save it as UTF-8 to have it rendered");
    }
    return g_bytes_ref(template);
}
