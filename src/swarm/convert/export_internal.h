/* What the two parts of compose_from_live() share. */
#pragma once

#include "swarm/convert/export.h"
#include "swarm/spec/field.h"

typedef struct {
    const Snapshot *snapshot;
    const char *stack;
    const json_t *networks;
    json_t *model;
    json_t *keys[KINDS]; /* by name in the swarm, the key that each definition has in the model */
} Exporter;

/* export.c: the key of an object's definition, which is added to the model if it is new. */
const char *definition_key(const Exporter *exporter, Kind kind, const char *name);

/* export.c: the same for the volume behind a mount. */
const char *volume_key(const Exporter *exporter, const json_t *mount);

/* export_service.c: sets the fields of `spec` that are not at their default. */
void fields_export(const Exporter *exporter, Kind kind, const json_t *spec, json_t *definition);

/* stored_job.c: moves such a job's settings from the labels of its definition to x-berth. */
void stored_job_export(const json_t *spec, json_t *definition);
