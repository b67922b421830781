/*
 * The manager, stored in a database.
 *
 * Code that changes the manager must commit before it returns to the loop. So clients see, and the
 * agent acts on, only committed state.
 */
#pragma once

#include "serve/store/database.h"
#include "serve/version.h"
#include "swarm/manager/persistence.h"

typedef enum { MEMBERSHIP_IMPLICIT, MEMBERSHIP_INITIALIZED, MEMBERSHIP_LEFT } Membership;

/* `changes` is as database_write() takes it. It may repeat earlier changes. */
typedef void StateObserver(const json_t *changes, void *data);

typedef struct {
    Manager *manager;   /* replaced after a failed commit */
    json_t *swarm;      /* {"ID", "NodeID", "CreatedAt", "Membership"} */
    int64_t next_due;   /* when the manager's next timer is due, in Unix microseconds */
    GError *load_error; /* if set, the database is unreadable and `manager` is not valid */

    bool (*admit)(Kind kind, const json_t *spec, Refusal *refusal, void *data);
    void *admit_data;

    Database *database;
    json_t *credentials;       /* by record ID */
    json_t *changes;           /* uncommitted changes to those and to `swarm` */
    GHashTable *service_texts; /* as JSON, by ID */
    StateObserver *observer;
    void *observer_data;
} State;

/* Takes over `database`. If it is empty, a new swarm is created. */
State *state_open(Database *database, GError **error);
void state_free(State *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(State, state_free)

/* Calls `observer` with all records now, and later with the changes of each commit. */
void state_observe(State *state, StateObserver *observer, void *data);

/* Runs the manager and stores the result. A failure undoes all changes since the last commit. */
bool state_commit(State *state, GError **error);

/* What "docker swarm init" and "leave" have made of it. */
Membership state_membership(const State *state);
void state_set_membership(State *state, Membership membership);

/* The swarm's only node, which is this machine. */
const json_t *state_node(const State *state);

/* A service as JSON text. It is cached, because formatting is most of the cost of a list. */
const char *state_service_text(const State *state, const json_t *service);

/* Stores a service's X-Registry-Auth value. It is used only for the registry of its image. */
void state_store_credentials(State *state, const json_t *service, const char *auth);

/* NULL if there are none. */
const char *state_find_credentials(const State *state, const char *service_id, const char *image);
