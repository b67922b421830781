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

/*
 * Waits for at most `timeout`. From then on the lock renews itself whenever the engine runs, and
 * if it is lost, every request on the engine ends as cancelled.
 */
Lock *lock_take(Engine *engine, const char *stack, const char *holder, int64_t timeout,
                const Observer *observer, GError **error);

/* Frees `lock`, which may be NULL. With `remove`, its config goes too. */
void lock_release(Lock *lock, bool remove);

/* Frees the lock whoever holds it, and sets `holder` to who that was, or to NULL. */
bool lock_break(Engine *engine, const char *stack, char **holder, GError **error);

/* Who holds the lock in a snapshot, or NULL. */
const char *lock_holder(const Snapshot *snapshot, const char *stack);
