/* The parts of a Recipe that only builders need. */
#pragma once

#include "build/context.h"
#include "build/dockerfile.h"
#include "build/recipe.h"

/* What the recipes of one model share. Counted references. */
typedef struct RecipeShared RecipeShared;

struct RecipeSources {
    RecipeShared *shared;
    json_t *build; /* the section */

    const BuildContext *context;
    GHashTable *directories; /* by name, the BuildContexts among its additional contexts */

    Dockerfile *dockerfile;
    char *dockerfile_path;        /* NULL unless it is a file of the user's own */
    Position dockerfile_position; /* of the key, for one that is not */

    GHashTable *secrets;      /* GBytes by id */
    json_t *secret_arguments; /* by name, what to hash for an argument from an encrypted file */
    json_t *hidden;           /* the texts that no output may hold, longest first */
};

DockerfileUse recipe_use(const Recipe *recipe);

/* Where a line of the Dockerfile is. `line` may be 0. */
Position recipe_position_of_line(const Recipe *recipe, unsigned line);

/* secrets.c: fills in the last three members of the sources. */
void recipe_load_secrets(const Recipe *recipe, const ComposeModel *model, Diagnostics *diagnostics);

/* secrets.c: valid UTF-8, with "(secret)" for each hidden text. */
char *recipe_conceal(const Recipe *recipe, const char *text);

/* confinement.c: for a model with a root, after the secrets are loaded. */
void recipe_check_confined(const Recipe *recipe, const ComposeModel *model,
                           Diagnostics *diagnostics);
