/* Reaching files below a directory without ever following a link. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    int root;   /* an open directory, or -1 for one that does not exist */
    int parent; /* kept open, since sorted paths mostly share theirs */
    char *parent_path;
    size_t reached; /* after a failure: the length of the path up to the name that failed */
} NofollowDir;

/* Takes over `root`. */
NofollowDir nofollow_start(int root);
void nofollow_clear(NofollowDir *nofollow);

/*
 * The open directory that holds the relative `path`, which `nofollow` still owns. With `make`,
 * missing directories are made. Otherwise -1 and errno: ENOTDIR for a file or a link.
 */
int nofollow_parent(NofollowDir *nofollow, const char *path, bool make);

/* As unlinkat(). Returns 0 or an errno value. */
int nofollow_remove(NofollowDir *nofollow, const char *path, int flags);

/* The last name of a path. */
const char *path_name(const char *path);

/* realpath() for a path whose end need not exist yet. */
char *path_resolve(const char *path);
