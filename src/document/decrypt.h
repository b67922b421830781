/*
 * Files that are encrypted with sops or age. Those programs do the work, with the user's own keys,
 * and what they give back stays in memory.
 */
#pragma once

#include "base/error.h"

/* Decides by the content, not by the file's name. */
bool decrypt_is_needed(GBytes *content);

/*
 * `content` is that of the file at `path`, which must be absolute. `environment` says where the
 * keys are, and sops or age runs with it. NULL is the environment of this process.
 */
GBytes *decrypt_file(const char *path, GBytes *content, char *const *environment, GError **error);

/* Decrypts each file once, since that is slow and may need a touch of a key. For any thread. */
typedef struct DecryptCache DecryptCache;

DecryptCache *decrypt_cache_new(void);
void decrypt_cache_free(DecryptCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DecryptCache, decrypt_cache_free)

/* As decrypt_file(). A failure is kept too. `cache` may be NULL. */
GBytes *decrypt_cached(DecryptCache *cache, const char *path, GBytes *content,
                       char *const *environment, GError **error);

/*
 * What can be read with no key, of a dotenv file that sops has encrypted: its lines, with UNREAD
 * for each encrypted value. NULL for any other file.
 */
GBytes *decrypt_names_only(GBytes *content);
