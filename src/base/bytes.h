/* Encodings of binary data: base64 and zlib. */
#pragma once

#include <glib.h>

char *bytes_to_base64(GBytes *bytes);
GBytes *bytes_from_base64(const char *text);

GBytes *bytes_compress(GBytes *bytes);

/* NULL if the data is damaged, or would grow past `limit` bytes. */
GBytes *bytes_expand(GBytes *compressed, size_t limit);
