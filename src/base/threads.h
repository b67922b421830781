/* Starting threads that may all use GLib at once. */
#pragma once

#include <glib.h>
#include <openssl/crypto.h>

#define THREADS_AS_NEEDED (-1)

static inline GThreadPool *threads_start(GFunc work, const void *data, int count)
{
    /* Threads that race to GLib's first number parse are left with errno set, and fail it. */
    (void)g_ascii_strtoull("0", NULL, 10);
    return g_thread_pool_new(work, (void *)data, count, count != THREADS_AS_NEEDED, NULL);
}

/* To end work that may have used OpenSSL: a pool's thread lives on, and would keep its state. */
static inline void threads_tidy(void)
{
    OPENSSL_thread_stop();
}
