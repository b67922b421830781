#include "monitor/hook_internal.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

/* So many calls may come with no pause, and then one in each interval. */
enum { BURST = 5 };
#define INTERVAL G_TIME_SPAN_SECOND

struct Hook {
    char *secret;
    void (*on_hook)(void *data);
    void *data;
    GThread *caller;

    GMutex mutex;
    GCond changed;
    bool fired, stopped;
};

static const struct {
    const char *header, *prefix;
    bool is_signature; /* or else the secret itself */
} proofs[] = {
    {"X-Hub-Signature-256", "sha256=", true},
    {"X-Gitea-Signature", "", true},
    {"X-Forgejo-Signature", "", true},
    {"X-Gitlab-Token", "", false},
};

static void *call_when_fired(void *data)
{
    Hook *hook = data;
    int64_t next_call = 0;
    g_mutex_lock(&hook->mutex);
    while (!hook->stopped) {
        int64_t now = g_get_monotonic_time();
        if (!hook->fired) {
            g_cond_wait(&hook->changed, &hook->mutex);
        } else if (now < next_call) {
            g_cond_wait_until(&hook->changed, &hook->mutex, next_call);
        } else {
            next_call = MAX(next_call, now - (BURST - 1) * INTERVAL) + INTERVAL;
            hook->fired = false;
            g_mutex_unlock(&hook->mutex);
            hook->on_hook(hook->data);
            g_mutex_lock(&hook->mutex);
        }
    }
    g_mutex_unlock(&hook->mutex);
    return NULL;
}

Hook *hook_start(const char *secret, void (*on_hook)(void *data), void *data)
{
    Hook *hook = g_new(Hook, 1);
    *hook = (Hook){g_strdup(secret), on_hook, data};
    g_mutex_init(&hook->mutex);
    g_cond_init(&hook->changed);
    hook->caller = g_thread_new("hook", call_when_fired, hook);
    return hook;
}

static void raise_flag(Hook *hook, bool *flag)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&hook->mutex);
    *flag = true;
    g_cond_signal(&hook->changed);
}

void hook_fire(Hook *hook)
{
    raise_flag(hook, &hook->fired);
}

void hook_stop(Hook *hook)
{
    if (!hook)
        return;
    raise_flag(hook, &hook->stopped);
    g_thread_join(hook->caller);
    g_cond_clear(&hook->changed);
    g_mutex_clear(&hook->mutex);
    g_free(hook->secret);
    g_free(hook);
}

GHmac *hook_new_hmac(const Hook *hook)
{
    return g_hmac_new(G_CHECKSUM_SHA256, (const guchar *)hook->secret, strlen(hook->secret));
}

bool hook_has_proof(HeaderLookup *lookup, void *request)
{
    for (size_t i = 0; i < G_N_ELEMENTS(proofs); i++)
        if (lookup(proofs[i].header, request))
            return true;
    return false;
}

/* Hashes are compared, so the time tells neither where the texts differ nor whether in length. */
static bool is_same_secret(const char *a, const char *b)
{
    unsigned char first[SHA256_DIGEST_LENGTH], second[SHA256_DIGEST_LENGTH];
    return SHA256((const unsigned char *)a, strlen(a), first) &&
           SHA256((const unsigned char *)b, strlen(b), second) &&
           CRYPTO_memcmp(first, second, sizeof first) == 0;
}

bool hook_verify(const Hook *hook, GHmac *body, HeaderLookup *lookup, void *request)
{
    const char *signature = g_hmac_get_string(body);
    for (size_t i = 0; i < G_N_ELEMENTS(proofs); i++) {
        const char *given = lookup(proofs[i].header, request);
        if (given && g_str_has_prefix(given, proofs[i].prefix) &&
            is_same_secret(given + strlen(proofs[i].prefix),
                           proofs[i].is_signature ? signature : hook->secret))
            return true;
    }
    return false;
}
