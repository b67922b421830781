/*
 * Making a directory on disk hold the files of a Directory, in two steps: diff, then write.
 *
 * A file that is up to date is not touched. Other files may be there too, and stay: only what berth
 * itself wrote is ever removed. No link below the destination is followed.
 */
#pragma once

#include "base/error.h"
#include "directory/read.h"

typedef enum { FILE_CREATE, FILE_UPDATE, FILE_REMOVE } FileAction;

typedef struct {
    FileAction action;
    const char *path;          /* relative */
    const DirectoryFile *file; /* NULL for a removal */
} FileChange;

typedef struct Destination Destination;

/*
 * Writes nothing. Fails if the destination cannot take `wanted`, which must outlive the result.
 * Until that is freed, other diffs of the same directory wait.
 */
Destination *destination_diff(const Directory *wanted, const char *path, const Cancel *cancel,
                              Diagnostics *diagnostics);

void destination_free(Destination *destination);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Destination, destination_free)

/* Of FileChange, in the order of their paths. */
const GPtrArray *destination_changes(const Destination *destination);

/* Makes the changes. If it fails or is killed, each file is whole, and the next render finishes. */
bool destination_write(Destination *destination, GError **error);

/* Removes what berth wrote and is still as written, and then the directory, if that empties it. */
bool destination_clear(const char *path, const Cancel *cancel, Diagnostics *diagnostics);

/* Adopts files that another tool wrote, given as digests by path, unless there is a manifest. */
bool destination_adopt(const char *path, const json_t *digests, const Cancel *cancel,
                       GError **error);
