#include "fuzz.h"
#include "image/reference.h"

void fuzz(GBytes *input, Diagnostics *diagnostics)
{
    g_autofree char *text = fuzz_text(input, diagnostics);
    g_autoptr(Image) image = text ? image_parse(text, NULL) : NULL;
    if (!image)
        return;
    /* The stored spelling names the same image. */
    g_autofree char *stored = image_format(image);
    g_autoptr(Image) again = image_parse(stored, NULL);
    g_assert_nonnull(again);
    g_assert_cmpstr(again->registry, ==, image->registry);
    g_assert_cmpstr(again->path, ==, image->path);
    g_assert_cmpstr(again->tag, ==, image->tag);
    g_assert_cmpstr(again->digest, ==, image->digest);
    g_assert_true(image_came_from(stored, text));
}
