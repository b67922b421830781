/* Runs a target on each file in a directory, as a unit test. */
#include "fuzz.h"

static void replay(const void *path)
{
    g_autofree char *content = NULL;
    size_t size = 0;
    g_assert_true(g_file_get_contents(path, &content, &size, NULL));
    /* Without the terminating zero, so that a read past the end is seen. */
    g_autofree uint8_t *data = g_memdup2(content, size);
    LLVMFuzzerTestOneInput(data, size);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_assert_cmpint(argc, ==, 2);
    g_autoptr(GDir) inputs = g_dir_open(argv[1], 0, NULL);
    g_assert_nonnull(inputs);
    for (const char *name; (name = g_dir_read_name(inputs));) {
        g_autofree char *test = g_strconcat("/", name, NULL);
        g_test_add_data_func_full(test, g_build_filename(argv[1], name, NULL), replay, g_free);
    }
    return g_test_run();
}
