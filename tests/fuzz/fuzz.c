#include "fuzz.h"

#include "base/file.h"

#include <glib/gstdio.h>

static char *directory, *path;

static void remove_file(void)
{
    g_unlink(path);
    g_rmdir(directory);
}

const char *fuzz_file(GBytes *input)
{
    if (!directory) {
        directory = g_dir_make_tmp("berth-fuzz-XXXXXX", NULL);
        g_assert_nonnull(directory);
        path = g_build_filename(directory, "input", NULL);
        atexit(remove_file);
    }
    g_assert_true(g_file_set_contents_full(path, g_bytes_get_data(input, NULL) ?: "",
                                           (gssize)g_bytes_get_size(input),
                                           G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return path;
}

char *fuzz_text(GBytes *input, Diagnostics *diagnostics)
{
    return file_decode_text(input, "input", diagnostics);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* GLib only logs a bad argument, or an error that is set twice. */
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_autoptr(GBytes) input = g_bytes_new_static(data, size);
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    fuzz(input, diagnostics);
    return 0;
}
