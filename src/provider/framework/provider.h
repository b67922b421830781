/* What the calls of one provider process share. Resources do not include this; they use a Call. */
#pragma once

#include "provider/framework/resource.h"

/* Locks a mutex until the end of the scope. */
#define HOLD(mutex) G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(mutex)

struct Provider {
    const ProviderKind *kind;
    char **environment;
    Cancel *cancel;
    json_t *config;      /* the provider block; set before any call that needs it */
    atomic_bool writing; /* an apply has begun, so what was read earlier may be out of date */

    GMutex lock; /* guards the members down to the next empty line */
    DockerSettings *settings;
    json_t *registries;  /* as keys, those that have a registry_auth */
    GQueue idle;         /* of Engine */
    json_t *cache;       /* by topic, by key */
    GHashTable *actions; /* of ObjectAction, by ID; see name_locks.h */
    GData *name_locks;   /* of GMutex, by name */

    GMutex connecting;
    GError *unreachable; /* why the last try failed */
    int64_t retry_at;

    GMutex reading;
    GHashTable *snapshots; /* by ReadParts */
};

Provider *provider_new(const ProviderKind *kind, char *const *environment, Cancel *cancel);
void provider_free(Provider *provider);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Provider, provider_free)

void call_clear(Call *call);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Call, call_clear)

/* The call's own `replaces`, and the attributes that have changed and are ATTR_REPLACES. */
json_t *call_replacing_paths(const Call *call);
