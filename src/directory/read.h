/*
 * A directory as its content alone: relative paths, bytes and the executable bit.
 *
 * Times, owners, other permissions, the order of a listing, empty directories and the place where
 * it lies are no part of it, so a fresh clone is the same directory. It is held in memory whole, so
 * that every fault is known before anything is written.
 */
#pragma once

#include "template/template.h"

#define DIRECTORY_DEPTH_LIMIT 64
#define DIRECTORY_ENTRY_LIMIT 100000 /* files and directories, counting each way to reach them */
#define DIRECTORY_SIZE_LIMIT (1024 * MIB)

typedef struct {
    char *path; /* relative, in UTF-8 */
    GBytes *data;
    bool executable;
} DirectoryFile;

typedef struct {
    char *source;     /* where it was read, with links resolved */
    GPtrArray *files; /* of DirectoryFile, in the order of their paths */
} Directory;

typedef struct {
    const char *path;
    Position asked_at;        /* where to report a fault that has no position in a file */
    const Renderer *renderer; /* NULL takes every file as it is */
    char *const *copied;      /* globs of files to take as they are; ends with NULL, or is NULL */
    const Cancel *cancel;     /* may be NULL */
} DirectoryInput;

/* Follows links that stay inside. Every fault goes into `diagnostics`; after an error, NULL. */
Directory *directory_read(const DirectoryInput *input, Diagnostics *diagnostics);

void directory_free(Directory *directory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Directory, directory_free)

/* Its identity, as "sha256:HEX". Users store this, so the algorithm must never change. */
char *directory_digest(const Directory *directory);

/* The SHA-256 of one file's bytes, in hexadecimal. */
char *content_digest(GBytes *data);

/* The sorted names in an open directory. Closes `fd`. NULL, with errno set, on failure. */
GPtrArray *directory_names(int fd);
