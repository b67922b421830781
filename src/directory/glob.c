#include "directory/glob.h"

#include <fnmatch.h>
#include <glib.h>

/* With `floating`, the match may start at any of the names. */
static bool parts_match(char **parts, char **names, bool floating)
{
    for (; *parts && (!**parts || g_str_equal(*parts, ".") || g_str_equal(*parts, "**")); parts++)
        floating |= **parts == '*';
    if (!*parts)
        return true;
    for (; *names; names++) {
        if (fnmatch(*parts, *names, 0) == 0 && parts_match(parts + 1, names + 1, false))
            return true;
        if (!floating)
            break;
    }
    return false;
}

bool glob_matches(const char *glob, const char *path)
{
    g_auto(GStrv) parts = g_strsplit(glob, "/", -1);
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    return *parts && parts_match(parts, names, !parts[1] || !*parts[1]);
}
