/* The data directory, which one server at a time holds; and its twin in memory. */
#pragma once

#include "base/error.h"

typedef struct {
    char *path; /* absolute, like the others */
    char *database, *socket;
    GBytes *key;

    /* In a file system that is never written to a disk, and is empty after a boot. */
    char *memory;
    char *files; /* the tasks' secrets and configs */

    int lock;
} Folder;

/* Makes what is missing. */
Folder *folder_open(const char *path, GError **error);
void folder_free(Folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Folder, folder_free)
