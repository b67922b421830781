/* Paths that start at ComposeInput.directory, so that the working directory does not matter. */
#include "compose/internal.h"

#include "base/file.h"

#include <sys/stat.h>

char *path_absolute(const Loader *loader, const char *path)
{
    if (g_path_is_absolute(path))
        return g_canonicalize_filename(path, NULL);
    g_autofree char *start = g_canonicalize_filename(loader->input->directory ?: ".", NULL);
    return g_canonicalize_filename(path, start);
}

char *path_to_open(const Loader *loader, const char *path)
{
    if (!loader->input->directory || g_path_is_absolute(path) || g_str_equal(path, "-"))
        return g_strdup(path);
    g_autofree char *start = path_absolute(loader, ".");
    return g_build_filename(start, path, NULL);
}

char *path_to_show(const Loader *loader, const char *path)
{
    if (!loader->input->directory || g_str_equal(path, "-"))
        return file_display_name(path);
    g_autofree char *start = path_absolute(loader, ".");
    size_t length = strlen(start);
    bool below = g_str_has_prefix(path, start) && path[length] == '/';
    return g_utf8_make_valid(below ? path + length + 1 : path, -1);
}

void path_shorten_in_error(const Loader *loader, GError *error)
{
    if (!loader->input->directory)
        return;
    g_autofree char *start = path_absolute(loader, ".");
    g_autofree char *with_slash = g_strconcat(start, "/", NULL);
    g_autofree char *prefix = file_display_name(with_slash);
    char *found = strstr(error->message, prefix);
    if (found)
        memmove(found, found + strlen(prefix), strlen(found + strlen(prefix)) + 1);
}

bool path_exists(const Loader *loader, const char *path)
{
    g_autofree char *whole = path_to_open(loader, path);
    return g_file_test(whole, G_FILE_TEST_EXISTS);
}

int64_t path_size(const Loader *loader, const char *path)
{
    g_autofree char *whole = path_to_open(loader, path);
    struct stat file;
    return stat(whole, &file) == 0 ? MIN(file.st_size, TEXT_FILE_LIMIT) : 0;
}
