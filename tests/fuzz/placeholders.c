#include "fuzz.h"
#include "swarm/spec/go_template.h"

void fuzz(GBytes *input, Diagnostics *diagnostics)
{
    json_auto_t *context =
        json_loads("{\"Service\": {\"Name\": \"web\", \"Labels\": {\"a\": \"1\", \"b\": \"\"}},"
                   " \"Node\": {\"Platform\": {\"OS\": \"linux\"}}, \"Task\": {\"Slot\": \"1\"}}",
                   0, NULL);
    g_autofree char *text = fuzz_text(input, diagnostics);
    if (!text)
        return;
    g_autoptr(GError) error = NULL;
    g_autofree char *result = go_template_expand(text, context, &error);
    g_assert_true(!result != !error);
    if (!strstr(text, "{{"))
        g_assert_cmpstr(result, ==, text);
}
