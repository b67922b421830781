/*
 * What stands for a value of an encrypted file that was not decrypted.
 *
 * It is text, so it goes through interpolation and merging as the value would, and marks all that
 * depends on it.
 */
#pragma once

#include "base/json.h"

/* One word in lower case, so that it stays whole in a command or a port. */
#define UNREAD "(not-decrypted)"

/* `text` may be NULL. */
bool text_is_unread(const char *text);

/* Whether any text or key in `value` holds UNREAD. */
bool value_is_unread(const json_t *value);

GBytes *unread_content(void);
bool content_is_unread(GBytes *content);
