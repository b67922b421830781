#include "image/certificates_internal.h"

#include "base/each.h"
#include "base/file.h"

Certificates certificates_new(void)
{
    return (Certificates){g_string_new(NULL), g_ptr_array_new_with_free_func(g_free)};
}

void certificates_clear(Certificates *certificates)
{
    g_string_free(certificates->authorities, TRUE);
    g_ptr_array_unref(certificates->clients);
}

static bool add_authority(const Certificates *certificates, const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = file_read(path, TEXT_FILE_LIMIT, error);
    if (!bytes)
        return false;
    gsize size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    /* Docker skips a file that is not PEM. */
    if (size && g_strstr_len(text, (gssize)size, "-----BEGIN CERTIFICATE-----"))
        g_string_append_printf(certificates->authorities, "%.*s\n", (int)size, text);
    return true;
}

static bool add_file(const Certificates *certificates, const char *path, GError **error)
{
    if (g_str_has_suffix(path, ".crt"))
        return add_authority(certificates, path, error);
    bool is_key = g_str_has_suffix(path, ".key");
    if (!is_key && !g_str_has_suffix(path, ".cert"))
        return true;

    g_autofree char *stem = g_strndup(path, (gsize)(strrchr(path, '.') - path));
    g_autofree char *other = g_strconcat(stem, is_key ? ".cert" : ".key", NULL);
    if (!g_file_test(other, G_FILE_TEST_EXISTS))
        return fail(error, ERROR_INVALID, "%s needs %s beside it%s", path, strrchr(other, '/') + 1,
                    is_key ? "" : "; if it is an authority's, its name must end in .crt");
    if (is_key)
        g_ptr_array_add(certificates->clients, g_steal_pointer(&stem));
    return true;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

bool certificates_add(Certificates *certificates, const char *directory, const char *host,
                      GError **error)
{
    g_autofree char *folder = g_build_filename(directory, host, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, by_name);
    EACH (const char, path, paths)
        if (!add_file(certificates, path, error))
            return false;
    return true;
}
