/* What the files of docker_service share. Private to this folder. */
#pragma once

#include "provider/resources/rehearsal.h"
#include "provider/resources/swarm_object.h"
#include "swarm/spec/service.h"

/* Paths of attributes. */
#define AT_CONTAINER "task_spec.container_spec."
#define AT_IMAGE AT_CONTAINER "image"
#define AT_NETWORKS "task_spec.networks_advanced"
#define AT_PLATFORMS "task_spec.placement.platforms"
#define AT_FORCE_UPDATE "task_spec.force_update"
#define AT_PORTS "endpoint_spec.ports"

/* converters.c */
extern const Converter environment_converter, options_converter, hosts_converter, ratio_converter,
    preferences_converter, generic_converter, mode_converter, condition_converter,
    architecture_converter;

/* plan.c */
bool service_validate(Call *call, GError **error);
bool service_read(Call *call, GError **error);
bool service_plan(Call *call, GError **error);

/* apply.c */
bool service_write(Call *call, GError **error);
bool service_remove(Call *call, GError **error);

/* convert.c: the lists that it takes to fit a service of this state into the cluster. */
ReadParts service_read_parts(const json_t *state);

/* convert.c: those lists, in which other services may be missing. */
const Snapshot *service_snapshot(Call *call, const json_t *state, GError **error);

/* convert.c: the state's own spec, without the entries that are not known yet. */
json_t *service_spec(const Call *call, const json_t *state);

/* image.c: the X-Registry-Auth to store with the service, or NULL. */
char *service_registry_auth(Call *call, const json_t *state);

/* image.c: as a Snapshot has them. An image that was found is not asked about again. */
json_t *service_image_facts(Call *call, const json_t *state, const char *reference);

/* A state, made into the spec that this cluster needs. */
typedef struct {
    Snapshot *snapshot; /* with the facts about the image */
    json_t *wanted;     /* refers to other objects by name */
    json_t *pinned;     /* that, with its image pinned, and its placement in the nodes' words */
    char *missing;      /* what it refers to in vain, as "network NAME"; NULL if nothing */
    char *mismatch;     /* why none of the declared platforms will do; NULL if one will */
} ResolvedSpec;

void resolved_spec_clear(ResolvedSpec *resolved);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ResolvedSpec, resolved_spec_clear)

typedef enum {
    RESOLVE_ASK_REGISTRY = 1 << 0,  /* ask the registry about the image */
    RESOLVE_TAG_AGAIN = 1 << 1,     /* by its tag, although the live service has it pinned */
    RESOLVE_DROP_PLATFORMS = 1 << 2 /* the live platforms were the user's, who has deleted them */
} ResolveFlags;

/* convert.c: `live` may be NULL. */
ResolvedSpec service_resolve(Call *call, const Snapshot *snapshot, const json_t *state,
                             const json_t *live, ResolveFlags flags);

/* convert.c: the fit for the call's change, and in `spec` what to write for it. */
ResolvedSpec service_resolve_change(Call *call, const Snapshot *snapshot, const json_t *live,
                                    json_t **spec);

/* convert.c: a live service as a state, with what the engine does not have taken from `prior`. */
json_t *service_state(const Call *call, const Snapshot *snapshot, const json_t *live,
                      const json_t *prior);

/* convert.c: the number that the swarm has given to a port of the spec, or 0. */
int64_t service_assigned_port(const json_t *live, size_t index);

/*
 * plan.c: some attributes are not written as they are given. Wherever `into` differs from `kept` in
 * those, and `asked` would be written as `live` is, this gives `into` the value of `kept`.
 */
typedef struct {
    const json_t *asked, *kept;
    json_t *into;
} Spellings;

void service_keep_spellings(Call *call, const json_t *live, const Spellings *spellings);
