#include "template/template.h"
#include "fuzz.h"

void fuzz(GBytes *input, Diagnostics *diagnostics)
{
    json_auto_t *variables = json_loads("{\"s\": \"Größe 1\", \"n\": 8080, \"r\": 0.1, \"b\": true,"
                                        " \"z\": null, \"l\": [\"a\", \"b\"],"
                                        " \"m\": {\"k\": [1, 2], \"j\": {}}}",
                                        0, NULL);
    g_autoptr(Renderer) renderer = renderer_new(&(TemplateOptions){variables}, diagnostics);
    g_autoptr(GBytes) output = renderer_render(renderer, input, "input", diagnostics);
    g_assert_true(!output == (diagnostics->errors > 0));
}
