/* Reaching files below a directory without ever following a link. Private to this folder. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    int root;   /* an open directory, or -1 for one that does not exist */
    int parent; /* kept open, since sorted paths mostly share theirs */
    char *parent_path;
    size_t reached; /* after a failure: the length of the path up to the name that failed */
} Beneath;

/* Takes over `root`. */
Beneath beneath_start(int root);
void beneath_clear(Beneath *beneath);

/*
 * The open directory that holds the relative `path`, which stays the property of `beneath`. With
 * `make`, missing directories are made. Otherwise -1 and errno: ENOTDIR for a file or a link.
 */
int beneath_parent(Beneath *beneath, const char *path, bool make);

/* As unlinkat(). Returns 0 or an errno value. */
int beneath_remove(Beneath *beneath, const char *path, int flags);

/* The last name of a path. */
const char *path_name(const char *path);

/* realpath() for a path whose end need not exist yet. */
char *path_resolve(const char *path);
