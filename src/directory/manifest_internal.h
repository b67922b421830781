/*
 * The file in which a destination lists what berth wrote there.
 *
 * It is stored data: see docs/templates.md. Each path comes with a digest, so that a file that
 * somebody has changed since is never removed.
 */
#pragma once

#include "base/error.h"
#include "base/json.h"

#define MANIFEST_NAME ".berth-render"
#define MANIFEST_FORMAT 1

/* Both members map paths to digests. */
typedef struct {
    json_t *files;
    json_t *writing; /* what a render was about to write, and may or may not have written */
} Manifest;

void manifest_clear(Manifest *manifest);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Manifest, manifest_clear)

/* Fills the empty `manifest` from the file at `path`. */
bool manifest_read(const char *path, Manifest *manifest, GError **error);

GBytes *manifest_format(const Manifest *manifest);

/* Whether berth wrote the content that has this digest at `path`. */
bool manifest_owns(const Manifest *manifest, const char *path, const char *digest);
