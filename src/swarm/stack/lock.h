/*
 * One apply per stack.
 *
 * The lock is a config whose label names its holder. The engine's DELETE ignores versions, so it is
 * taken, renewed and released by versioned update, and stays when it is free.
 *
 * No two clocks are compared. The holder moves the config's version every LOCK_RENEWAL, and starts
 * no write later than LOCK_TRUST after it last set out to. Another process takes over once it has
 * itself seen the version stand still for LOCK_LEASE, which is longer.
 */
#pragma once

#include "swarm/apply/apply.h"

#define LOCK_RENEWAL (2 * SECOND)
#define LOCK_TRUST (7 * SECOND)
#define LOCK_LEASE (10 * SECOND)

typedef struct Lock Lock;

typedef struct {
    const char *holder;
    int64_t started, timeout; /* of the wait, by clock_now() */
    const Observer *observer;
    bool one_of_several; /* so its messages name the stack, and a wait watches all locks */
    json_t *versions;    /* by name, each lock's last version and when that was first seen */
} LockRequest;

Lock *lock_take(Engine *engine, const char *stack, const LockRequest *request, GError **error);

/* For the engine's tick to call. It sends a renewal if one is due. */
void lock_renew(Lock *lock);

/* A Lock's HttpTick. It holds back writes while the lease is in doubt, and stops all once lost. */
TickResult lock_tick(void *data, const char **reason);

/* `lock` may be NULL, or released already. With `remove`, its config goes too. */
void lock_release(Lock *lock, bool remove);

/* No renewal may be on its way. */
void lock_free(Lock *lock);

/* Frees the lock whoever holds it, and sets `holder` to who that was, or to NULL. */
bool lock_break(Engine *engine, const char *stack, char **holder, GError **error);

/* Whether the lock was held and being renewed when the snapshot was read. */
bool lock_is_live(const Snapshot *snapshot, const char *stack);

/* Who holds the lock in a snapshot, or NULL. */
const char *lock_holder(const Snapshot *snapshot, const char *stack);
