#include "directory/nofollow.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

Beneath beneath_start(int root)
{
    return (Beneath){root, -1};
}

static void forget_parent(Beneath *beneath)
{
    if (beneath->parent >= 0)
        close(beneath->parent);
    beneath->parent = -1;
    g_clear_pointer(&beneath->parent_path, g_free);
}

void beneath_clear(Beneath *beneath)
{
    forget_parent(beneath);
    if (beneath->root >= 0)
        close(beneath->root);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static int open_child(int parent, const char *name, bool make)
{
    if (make && mkdirat(parent, name, 0777) != 0 && errno != EEXIST)
        return -1;
    return openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int beneath_parent(Beneath *beneath, const char *path, bool make)
{
    size_t length = (size_t)(path_name(path) - path);
    if (beneath->parent_path && strlen(beneath->parent_path) == length &&
        strncmp(beneath->parent_path, path, length) == 0)
        return beneath->parent;

    forget_parent(beneath);
    errno = ENOENT;
    int fd = beneath->root < 0 ? -1 : open_child(beneath->root, ".", false);
    for (const char *name = path, *end; fd >= 0 && (end = strchr(name, '/')); name = end + 1) {
        g_autofree char *step = g_strndup(name, (size_t)(end - name));
        int child = open_child(fd, step, make);
        close(fd);
        fd = child;
        beneath->reached = (size_t)(end - path);
    }
    beneath->parent_path = fd < 0 ? NULL : g_strndup(path, length);
    return beneath->parent = fd;
}

int beneath_remove(Beneath *beneath, const char *path, int flags)
{
    int parent = beneath_parent(beneath, path, false);
    return parent < 0 || unlinkat(parent, path_name(path), flags) != 0 ? errno : 0;
}

char *path_resolve(const char *path)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *whole = g_build_filename(*path == '/' ? "/" : here, path, NULL);
    g_auto(GStrv) names = g_strsplit(whole, "/", -1);
    char *resolved = g_strdup("/");
    for (char **name = names; *name; name++) {
        g_autofree char *so_far = resolved;
        g_autofree char *next = g_canonicalize_filename(*name, so_far);
        resolved = realpath(next, NULL) ?: g_steal_pointer(&next);
    }
    return resolved;
}
