#include "base/json.h"
#include "fuzz.h"

/* berth's reader takes what jansson's takes, and makes the same of it. */
void fuzz(GBytes *input, G_GNUC_UNUSED Diagnostics *diagnostics)
{
    size_t size = 0;
    const char *text = g_bytes_get_data(input, &size);
    json_auto_t *ours = json_parse(text, size);
    json_auto_t *theirs = json_loadb(text, size, 0, NULL);
    g_assert_true(json_same(ours, theirs));

    g_autofree char *written = json_format(theirs, JSON_COMPACT);
    g_autofree char *by_jansson = json_format(theirs, JSON_COMPACT | JSON_ENCODE_ANY);
    g_assert_cmpstr(written, ==, by_jansson);
}
