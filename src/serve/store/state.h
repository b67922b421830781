/*
 * The manager, kept in a database.
 *
 * Whoever changes the manager commits before the loop goes on. So nothing is shown, and no
 * container is touched, on the word of what a crash could take back.
 */
#pragma once

#include "serve/store/database.h"
#include "swarm/manager/persistence.h"

/* The Engine API that is served, and whose rules the manager follows. */
#define SERVE_API 145
#define SERVE_API_TEXT "1.45"

/* `changes` is as database_write() takes it. It may repeat what was told before. */
typedef void StateFollower(const json_t *changes, void *data);

typedef struct {
    Manager *manager; /* another one after a commit that has failed */
    json_t *swarm;    /* {"ID", "NodeID", "CreatedAt"} */
    int64_t wake;     /* when the manager needs a commit for its own sake, in Unix microseconds */
    GError *broken;   /* the database cannot even be read, so the manager is not to be believed */

    bool (*admit)(Kind kind, const json_t *spec, Refusal *refusal, void *data);
    void *admit_data;

    Database *database;
    json_t *credentials; /* by record ID */
    json_t *changes;     /* those that are not the manager's */
    GHashTable *texts;   /* of the services, by ID */
    StateFollower *follower;
    void *follower_data;
} State;

/* Takes over `database`. In an empty one, it founds a swarm. */
State *state_open(Database *database, GError **error);
void state_free(State *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(State, state_free)

/* Tells `follower` of all that there is, and from then on of each commit. */
void state_follow(State *state, StateFollower *follower, void *data);

/* Lets the manager act, and makes the outcome durable. A failure undoes all since the last. */
bool state_commit(State *state, GError **error);

/* A service as JSON text. Lists are mostly this, so it is made once for each version. */
const char *state_service_text(const State *state, const json_t *service);

/* Keeps an X-Registry-Auth value for a service, to be used for the registry of its image alone. */
void state_keep_credentials(State *state, const json_t *service, const char *auth);

/* NULL if there are none. */
const char *state_find_credentials(const State *state, const char *service_id, const char *image);
