#include "base/path.h"

#include "base/file.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

enum { OPEN_DIRECTORIES = 16 };

bool path_is_within(const char *path, const char *root)
{
    size_t length = g_str_equal(root, "/") ? 0 : strlen(root);
    return strncmp(path, root, length) == 0 && (!path[length] || path[length] == '/');
}

bool path_check_confined(const char *path, const char *root, GError **error)
{
    if (!root)
        return true;
    /* A path that leads to nothing is judged as written, and its reader says what is missing. */
    g_autofree char *resolved = realpath(path, NULL) ?: g_canonicalize_filename(path, NULL);
    if (!g_str_equal(path, "-") && path_is_within(resolved, root))
        return true;
    g_autofree char *name = file_display_name(path);
    return fail_as(error, ERROR_REFUSED, DIAGNOSIS(PROBLEM_OUTSIDE_CHECKOUT),
                   "%s leads outside the checkout", name);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place)
{
    (void)remove(path);
    return 0;
}

void path_remove_tree(const char *path)
{
    (void)nftw(path, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
