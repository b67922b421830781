/*
 * scrypt of RFC 7914, with r = 8 and p = 1.
 *
 * It is most of the time of an unchanged apply. OpenSSL's gives the same bytes, but mixes one word
 * at a time and wipes its state after each block, which takes half as long again.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `cost` is N, a power of two. It needs that many KiB. Fails if OpenSSL has no PBKDF2. */
bool scrypt(GBytes *password, GBytes *salt, guint32 cost, guint8 *key, size_t key_size);
