#include "base/text.h"
#include "document/interpolate.h"
#include "fuzz.h"

void fuzz(GBytes *input, Diagnostics *diagnostics)
{
    g_autofree char *text = fuzz_text(input, diagnostics);
    if (!text)
        return;
    g_autoptr(Variables) variables = variables_new((char *const *)WORDS("A=${B}", "E="));
    LoneDollars dollars = {.drop = strlen(text) % 2};
    const Scope scope = {variables, .diagnostics = diagnostics, .lone_dollars = &dollars};
    g_autofree char *result = interpolate(text, &scope);
    g_assert_true(result ? g_utf8_validate(result, -1, NULL) : diagnostics->errors > 0);

    /* Doubling each "$" protects any text. */
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "$", "$$", 0);
    g_autofree char *restored = interpolate(escaped->str, &scope);
    g_assert_cmpstr(restored, ==, text);
}
