/*
 * What is wanted: a stack's objects as Engine API specs.
 *
 * Nothing here depends on a cluster. Specs refer to networks, configs and secrets by name, images
 * are not pinned, and a config or secret goes by its logical name, whatever version will hold it.
 */
#pragma once

#include "base/error.h"
#include "document/origins.h"
#include "swarm/spec/object.h"

/* Shorter lines appear by chance, and redacting them would make the text unreadable. */
enum { SHORTEST_REDACTED = 4 };

/* Stands for an image whose name could not be read. It is never looked up. */
#define UNREAD_IMAGE "not-decrypted.invalid/image"

typedef enum { NEED_STARTED, NEED_HEALTHY, NEED_COMPLETED } Need;

typedef struct {
    Kind kind;
    json_t *spec;
    Position position;
    bool external; /* must exist, and is never touched */

    /*
     * Where `docker stack deploy` reads the files differently; mostly NULL. Each has the stack
     * file's `key`, and `why`: a phrase that follows the name of that command.
     */
    json_t *divergences;

    /* The keys that depend on a file which was not decrypted, as "environment.TOKEN"; or NULL. */
    json_t *unread;

    /* Configs and secrets. */
    bool decrypted;    /* its file is an encrypted one */
    json_t *inputs;    /* of a config, the values that variables went into; or NULL */
    GBytes *data;      /* NULL where a driver supplies it */
    bool fixed_name;   /* the user named it, so it can have no other version */
    const char *maker; /* of an external one, the stack of the project that makes it. Interned. */

    /* Services. */
    json_t *platform;            /* the declared one, or NULL */
    json_t *ignored;             /* stack-file keys whose fields are left to others */
    json_t *needs;               /* by the name of each service that it depends on, a Need */
    json_t *public_variables;    /* besides those of the stack */
    bool exact;                  /* the spec is one that ran: its image and platforms are final */
    const struct Recipe *recipe; /* if its image is built from source: see build/recipe.h */
    json_t *docker_cli_spec;     /* the spec that Docker would misread the file as; mostly NULL */
    int64_t moves;               /* how many of its tasks are to go to emptier nodes */
} Wanted;

typedef struct {
    char *stack;
    GPtrArray *objects[KINDS]; /* of Wanted */
    GHashTable *by_name[KINDS];
    json_t *unmanaged[KINDS]; /* as keys, the names of what is neither wanted nor to be pruned */
    json_t *confidential;     /* texts that came out of encrypted files */
    json_t *secret_values;    /* as in a ComposeModel, or NULL */
    json_t *public_variables; /* patterns for the containers' variables that a plan shows */
    GPtrArray *recipes;       /* what those of the services point to; NULL if there are none */
    bool partial;             /* a file was not decrypted, so it can be planned but never applied */
    Origins *origins;         /* of the values in the specs */
} Desired;

/* Takes over `origins`, which may be NULL. */
Desired *desired_new(const char *stack, Origins *origins);
void desired_free(Desired *desired);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Desired, desired_free)

/* Takes over `spec`. */
Wanted *desired_add(Desired *desired, Kind kind, json_t *spec, Position position);

Wanted *desired_find(const Desired *desired, Kind kind, const char *name);

/* Where the user wrote the value at `path` of a spec, or else the object itself. */
Position desired_position(const Desired *desired, const Wanted *wanted, const char *path);

const char *wanted_name(const Wanted *wanted);

/* Keeps the services with these keys and what they use; the rest is unmanaged. No keys keep all. */
bool desired_restrict(Desired *desired, char *const *keys, GError **error);

/* The same for an object with the specs of those services, by name. An empty one keeps none. */
void desired_keep(Desired *desired, const json_t *services);

/* The difference_key() of each field of `spec` that holds what is confidential. */
json_t *desired_concealed_keys(const Desired *desired, const json_t *spec);

/* `text` without what is confidential; and the same for messages, which may quote a file. */
char *desired_conceal(const Desired *desired, const char *text);
void desired_conceal_all(const Desired *desired, Diagnostics *diagnostics);

/* `text` without what is confidential, and without the content of any secret. */
char *desired_redact(const Desired *desired, const char *text);
