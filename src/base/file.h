/* Reading the user's files: within a limit, in the encodings and line ends that editors use. */
#pragma once

#include "base/diagnostics.h"
#include "base/error.h"
#include "base/units.h"

#define TEXT_FILE_LIMIT (16 * MIB)

/* Reads a file or a pipe to its end, and stops at once past `limit` bytes. "-" is stdin. */
GBytes *file_read(const char *path, size_t limit, GError **error);

/*
 * UTF-8 with LF line ends, from UTF-8 or UTF-16 with any line ends, with or without a byte order
 * mark. NULL, with a diagnostic that points into `name`, if `bytes` is not text.
 */
char *file_decode_text(GBytes *bytes, const char *name, Diagnostics *diagnostics);

/* Both of the above. A file that cannot be read is reported at `asked_at`. */
char *file_read_text(const char *path, Position asked_at, Diagnostics *diagnostics);

/* Replaces a file whole, or not at all. Only its owner can read the new one. */
bool file_write_private(const char *path, const char *text, GError **error);

/* What to call a file in messages: relative to the working directory, if it lies below. */
char *file_display_name(const char *path);
