/* The data directory, locked by one server at a time, and a second directory in memory. */
#pragma once

#include "base/error.h"

typedef struct {
    char *path; /* absolute, like the others */
    char *database, *socket;
    GBytes *key;

    /* In a file system that is never written to a disk, and is empty after a boot. */
    char *tmpfs;
    char *files; /* the tasks' secrets and configs */

    int lock;
} DataDir;

/* Creates the directories and the key if they are missing. */
DataDir *data_dir_open(const char *path, GError **error);
void data_dir_free(DataDir *data_dir);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DataDir, data_dir_free)

/* Removes `tmpfs` with all that is in it, as a boot would. No container may be running. */
bool data_dir_clear_tmpfs(const DataDir *data_dir, GError **error);
