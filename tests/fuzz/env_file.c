#include "base/text.h"
#include "document/envfile.h"
#include "fuzz.h"

void fuzz(GBytes *input, Diagnostics *diagnostics)
{
    g_autofree char *text = fuzz_text(input, diagnostics);
    g_autoptr(Variables) outer = variables_new((char *const *)WORDS("A=one", "E="));
    for (EnvFormat format = ENV_DOTENV; text && format <= ENV_DOCKER; format++) {
        g_autoptr(Variables) read = variables_new(NULL);
        envfile_parse(text, "input", format, outer, read, diagnostics);
        /* None is lost on the way into a spec. */
        json_auto_t *values = variables_to_json(read);
        g_assert_cmpuint(json_object_size(values), ==, g_hash_table_size(read->values));
    }
}
