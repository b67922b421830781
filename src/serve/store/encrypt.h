/* Encryption at rest, by AES-256-GCM. A sealed value is a nonce, the cipher text and a tag. */
#pragma once

#include <glib.h>

enum { KEY_SIZE = 32 };

/* Random bytes from the kernel. */
GBytes *seal_random(size_t size);

/* The value opens only under the same `label`, so it cannot be moved to another record. */
GBytes *seal_close(GBytes *key, const char *label, const char *text);

/* NULL under another key or label, or if it has been changed. */
char *seal_open(GBytes *key, const char *label, GBytes *sealed);
