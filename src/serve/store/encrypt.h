/* Encryption at rest, by AES-256-GCM. The result is a nonce, the cipher text and a tag. */
#pragma once

#include <glib.h>

enum { KEY_SIZE = 32 };

/* Random bytes from the kernel. */
GBytes *secure_random_bytes(size_t size);

/* Decryption needs the same `label`, so the value cannot be moved to another record. */
GBytes *aes_gcm_encrypt(GBytes *key, const char *label, const char *text);

/* NULL if the key or the label is wrong, or the value has been changed. */
char *aes_gcm_decrypt(GBytes *key, const char *label, GBytes *encrypted);
