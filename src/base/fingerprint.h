/*
 * Fingerprints tell whether a secret has changed without telling what it is.
 *
 * They are salted scrypt, about 10 ms each, because anyone who can list secrets can read them and
 * try guesses. The text, "scrypt1:SALT:HASH" in base64, is stored data.
 */
#pragma once

#include <glib.h>

/*
 * Takes the salt from the fingerprint `like`, so that equal data gives equal text. If `like` is
 * NULL or no fingerprint, the salt is new. NULL if the system can give no randomness or memory.
 */
char *fingerprint_new(GBytes *data, const char *like);
