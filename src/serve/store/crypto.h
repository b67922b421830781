/* Random bytes, and AES-256-GCM. An encrypted value is a nonce, the cipher text and a tag. */
#pragma once

#include <glib.h>

enum { KEY_SIZE = 32 };

/* Random bytes from the kernel. */
GBytes *crypto_random_bytes(size_t size);

/* Decryption needs the same `label`, so the value cannot be moved to another record. */
GBytes *crypto_encrypt(GBytes *key, const char *label, const char *text);

/* NULL if the key or the label is wrong, or the value has been changed. */
char *crypto_decrypt(GBytes *key, const char *label, GBytes *encrypted);
