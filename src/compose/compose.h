/* Loads Compose files into one merged model. Turning it into a target's objects is another step. */
#pragma once

#include "document/decrypt.h"
#include "document/schema.h"

/*
 * The rules of a target that apply while the files are read. They cannot wait for the model,
 * because they also cover values that merging removes, and files that are left out.
 */
typedef struct {
    const char *name;                  /* for messages */
    size_t config_limit, secret_limit; /* bytes in each file of a directory */
    Parse *parse_constraint;           /* an item of deploy.placement.constraints */
    Parse *parse_ignored_key;          /* an item of x-berth.ignore */
} ComposeTarget;

/* The lists end with NULL, and may be NULL themselves. */
typedef struct {
    const char *stack;  /* NULL takes COMPOSE_PROJECT_NAME, or the file's `name` */
    char *const *files; /* with none, the default names are tried */
    char *const *env_files;
    char *const *profiles;
    char *const *only;        /* the keys of the services that are wanted; none is all */
    char *const *environment; /* the variables for the files, as in environ */
    bool name_by_directory;   /* a stack with no name is named as Compose would, not refused */
    bool no_decrypt;          /* no encrypted file is read: see ComposeModel.unread */
    bool build;               /* a service's `build` counts, and is not an unsupported feature */
    bool swarm_cronjob;       /* the labels of that program give schedules */

    const char *directory;            /* where relative paths start; NULL is the current one */
    const char *root;                 /* if set, no file outside it is read: see base/path.h */
    char *const *decrypt_environment; /* for sops and age; NULL is that of this process */
    const ComposeTarget *target;      /* may be NULL */
    DecryptCache *decrypted;          /* for stacks that share files; may be NULL */
} ComposeInput;

typedef struct ComposeSources ComposeSources;

/* A section is "services", "networks", "volumes", "configs" or "secrets". */
typedef struct {
    char *name;           /* of the stack */
    bool incomplete;      /* a file could not be parsed, so there is nothing to convert */
    json_t *merged;       /* the files in long syntax, for printing */
    json_t *expanded;     /* the same with a config or secret for each file of a directory */
    GHashTable *contents; /* the GBytes of a config or a secret, by its definition in `expanded` */
    Origins *origins;     /* of all these values */

    json_t *excluded;      /* by section and key, what profiles and `only` left out */
    json_t *not_chosen;    /* by key, the active services that `only` left out */
    json_t *unused;        /* by section and key, what Docker would neither create nor look for */
    json_t *features;      /* by key, the uses of those that not every target supports */
    json_t *divergences;   /* by section and key, where `docker stack deploy` reads differently */
    bool has_lone_dollars; /* see LoneDollars, and compose_load_as_docker() */

    /* These two are NULL without ComposeInput.build. */
    json_t *builds;        /* by key, the services with `build`, and excluded ones that they need */
    json_t *build_secrets; /* by key, the definitions of the secrets that those use */

    json_t *files;        /* the stack files that were read */
    json_t *env_files;    /* those that gave the variables */
    json_t *variables;    /* as keys, the names that were looked up: true if one holds a secret */
    json_t *confidential; /* texts that came out of encrypted files */
    json_t *ciphertexts;  /* by each of those texts, the SHA-256 of its file as it is on the disk */
    json_t *secret_values; /* of the variables that secrets are made from, also unwanted ones */
    GHashTable *decrypted; /* a set: the `contents` that came out of encrypted files */
    const char *root;      /* that of the input */
    Position start;        /* of the first file */

    /*
     * NULL unless an encrypted file was not read. By section and key, the members that were taken
     * out of services and networks for that. In `contents`, in an image and in maps such as the
     * environment, UNREAD stays in place.
     */
    json_t *unread;
    ComposeSources *sources;
} ComposeModel;

/*
 * Reads all that the stack needs from the disk. Returns NULL only if there is no stack file. After
 * other errors it still returns a model, so that conversion can report its own in the same run.
 * Messages may quote `confidential` texts: the caller must hide those.
 */
ComposeModel *compose_load(const ComposeInput *input, Diagnostics *diagnostics);

/*
 * A second load of the same input, which drops a lone "$" as Docker does. It takes the parsed files
 * from `first`, because a pipe can be read only once. It reports nothing, and fills in neither
 * `contents` nor `divergences`.
 */
ComposeModel *compose_load_as_docker(const ComposeInput *input, const ComposeModel *first);

/*
 * The bytes in the stack files, to estimate how long loading takes. It opens no file, so it misses
 * included files, and a COMPOSE_FILE that is set in an env file.
 */
int64_t compose_input_size(const ComposeInput *input);

void compose_model_free(ComposeModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ComposeModel, compose_model_free)
