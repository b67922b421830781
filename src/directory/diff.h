/* What a survey leaves for the writing. Private to this folder. */
#pragma once

#include "directory/destination.h"
#include "directory/manifest.h"
#include "directory/nofollow.h"

struct Destination {
    const Directory *wanted;
    const Cancel *cancel;
    char *path, *resolved; /* as the user gave it, and without links */
    Beneath beneath;
    Manifest manifest;
    GPtrArray *changes;
    json_t *leaving; /* the digests of the files to remove, by path */
    json_t *hollow;  /* directories that stand where a file belongs, innermost first */
};

/* What to call a relative path in messages. */
char *destination_name(const Destination *destination, const char *path);

/* Opens the directory, if it exists, and waits for its lock. */
bool destination_open(Destination *destination, GError **error);

/* The first half of a survey: opens the directory and reads its ledger. */
Destination *destination_begin(const Directory *wanted, const char *path, const Cancel *cancel,
                               GError **error);
