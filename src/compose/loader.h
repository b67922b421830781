/* What the passes of compose_load() share. Private to this folder. */
#pragma once

#include "base/text.h"
#include "compose/compose.h"
#include "document/envfile.h"
#include "document/schema.h"

#define INCLUDE_DEPTH_LIMIT 100 /* also of `extends` */

#define DEFINITIONS "networks", "volumes", "configs", "secrets"
#define SECTIONS WORDS("services", DEFINITIONS)

typedef struct {
    const ComposeInput *input;
    Variables *environment; /* of the process alone */
    json_t *profiles;       /* the active ones */
    GHashTable *trees;      /* YamlTrees by path, so that each file is parsed once */
    json_t *including;      /* the paths of the projects being loaded, outermost first */
    json_t *included;       /* the models of finished ones, by their `include` entry */
    GPtrArray *included_variables;
    GHashTable *scopes; /* by "section.key" of what an include defines, its Variables */
    json_t *left_out;   /* by key, the active services that --only leaves out */
    json_t *hints;      /* by "section.key" of a name that nothing has, what may be meant */
    size_t copied;      /* values, by `include` and `extends` */
    size_t ports_read, ports_converted; /* those that ranges stand for */
    bool incomplete;      /* a file could not be parsed, so what seems missing may not be */
    json_t *asked;        /* as ComposeModel.variables */
    json_t *confidential; /* as in Desired */
    LoneDollars lone_dollars;
    Deferred *deferred;
    Origins *origins;
    Diagnostics *diagnostics;
} Loader;

/* A set of files that merge into one model, with a directory and variables of their own. */
typedef struct {
    const json_t *paths;
    const char *directory;
    Variables *variables;
} FileSet;

/* discover.c: the files to use when none is named. Empty, with a diagnostic, if there are none. */
json_t *files_discover(Loader *loader, const Variables *variables);

/* discover.c: the env files that the command line or the COMPOSE_ variables name; may be empty. */
json_t *files_named_env(Loader *loader);

/* discover.c: puts `directory`'s .env first in `env_files`, unless it is missing or switched off.
 */
void files_add_usual_env(Loader *loader, json_t *env_files, const char *directory);

/* discover.c: `outer`, with what the env files add. With none, the .env of `directory` is used, if
 * that is given. */
Variables *files_variables(Loader *loader, const Variables *outer, const json_t *env_files,
                           const char *directory);

/* discover.c: NULL after an error. With `encrypted`, it decrypts if need be, and notes so there. */
GBytes *files_read(Loader *loader, const char *path, Position asked_at, bool *encrypted);

/* discover.c: the `file` of a config or a secret, decrypted unless the definition says not to. */
GBytes *files_read_content(Loader *loader, const json_t *definition);
bool definition_is_decrypted(const json_t *definition);

/* discover.c: adds the assignments of an env file to `into`, as envfile_parse() does. */
void files_read_env(Loader *loader, const char *path, Position asked_at, EnvFormat format,
                    const Variables *outer, Variables *into);

/* documents.c: the root YamlNodes of a file, or NULL after an error. */
const GPtrArray *documents_of(Loader *loader, const json_t *path_value);

Reader documents_reader(Loader *loader, const FileSet *set, const char *key);

/* documents.c: a copy to merge into. NULL, with an error at `asked_by`, past the limit. */
json_t *documents_copy(Loader *loader, json_t *value, const json_t *asked_by);

/* documents.c: the last `name` in the files, or NULL. */
json_t *documents_name(Loader *loader, const FileSet *set);

/* documents.c: the files merged, with `include` and `extends` worked in. */
json_t *documents_load(Loader *loader, const FileSet *set);

/* extends.c: lays each of a document's services over the one that it extends. */
void extends_resolve(Loader *loader, const FileSet *set, json_t *services, const json_t *tags);

/* environment.c: what `model` defines takes these variables, unless it has others already. */
void environment_note_scope(Loader *loader, const json_t *model, Variables *variables);

/* environment.c: works env files and label files into the services, and fills in variables. */
void environment_resolve(Loader *loader, json_t *model, const Variables *variables);

/* environment.c: reads the variable behind each config and secret that has `environment`. */
void environment_capture(const Loader *loader, json_t *model, const Variables *variables);

/* environment.c: what was captured for a definition, or NULL. The model keeps no trace of it. */
GBytes *environment_take(json_t *definition);

/* selection.c: takes out of `model`, and returns, what profiles and --only leave out. */
json_t *selection_set_aside(Loader *loader, json_t *model, const char *stack);

/* selection.c: by section, the keys of the definitions that a service uses. */
json_t *selection_uses(const json_t *service);

/* selection.c: by section, the definitions that Docker would neither make nor look for. */
json_t *selection_unused(const json_t *model);

/* divergence.c: fills in Wanted.divergences. */
void divergence_note(Loader *loader, const FileSet *set, const json_t *model, Desired *desired);

/* names.c: gives each network, volume, config and secret its name in the swarm. */
void names_resolve(Loader *loader, json_t *model, const char *stack);

/* names.c: as guess_hint(), for a key that `definitions` lacks. `section` says which they are. */
const char *names_hint(Loader *loader, const char *section, const json_t *definitions,
                       const char *key);

/* names.c: whether the user gave a definition a `name` other than the one that it has anyway. */
bool name_is_fixed(const Loader *loader, const json_t *definition);

/* objects.c: adds the model's networks, configs and secrets, but for those in `unused`. */
void objects_convert(Loader *loader, json_t *model, const json_t *unused, Desired *desired);

/* service.c: adds one of the model's services. */
void service_convert(Loader *loader, const json_t *model, const char *key, Desired *desired);

/* objects.c: copies the fields whose stack-file key and value need only a change of unit. */
void fields_convert(const Loader *loader, Kind kind, const json_t *definition, json_t *spec);

/* objects.c: adds a spec to `desired`, having checked its name and given it the stack's label. */
Wanted *object_add(Loader *loader, Desired *desired, Kind kind, json_t *spec,
                   const json_t *definition);

/* A service on its way into a spec. */
typedef struct {
    Loader *loader;
    const json_t *model;
    const char *stack, *key;
    const json_t *service;
    json_t *spec;
} Conversion;

/* references.c: the parts of a service that name top-level definitions. */
void convert_networks(const Conversion *conversion);
void convert_mounts(const Conversion *conversion);
void convert_files(const Conversion *conversion);

/* references.c: as Wanted.needs. */
json_t *convert_dependencies(const Conversion *conversion);

/* Reports at a value of the model, or at its member `path`. */
#define report_error(loader, value, path, ...)                                                     \
    diagnose_error((loader)->diagnostics, origins_find((loader)->origins, value, path), __VA_ARGS__)
#define report_warning(loader, value, path, ...)                                                   \
    diagnose_warning((loader)->diagnostics, origins_find((loader)->origins, value, path),          \
                     __VA_ARGS__)
