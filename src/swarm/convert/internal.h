/* What the parts of swarm_convert() share. */
#pragma once

#include "compose/names.h"
#include "compose/problems.h"
#include "swarm/convert/convert.h"

typedef struct {
    const ComposeModel *model;
    Origins *origins; /* that of the model; the values of the specs are added to it */
    Diagnostics *diagnostics;
    json_t *hints; /* for names_hint() */
    size_t ports;  /* the number of ports in the ranges so far */
} StackConverter;

/* unsupported.c: one warning for each key that Swarm cannot honour, however often it is used. */
void unsupported_report(const StackConverter *converter);

/* objects.c: adds the model's networks, configs and secrets, except the unused ones. */
void objects_convert(StackConverter *converter, Desired *desired);

/* objects.c: copies the fields whose stack-file key and value need only a change of unit. */
void fields_convert(const StackConverter *converter, Kind kind, const json_t *definition,
                    json_t *spec);

/* objects.c: checks a spec's name, gives it the stack's label, and adds it to `desired`. */
Wanted *object_add(StackConverter *converter, Desired *desired, Kind kind, json_t *spec,
                   const json_t *definition);

/* service.c: adds one of the model's services. */
void service_convert(StackConverter *converter, const char *key, Desired *desired);

/* unread.c: fills in Wanted.unread, and has the service ignore those that are whole fields. */
void unread_convert(const ComposeModel *model, const char *key, Wanted *service);

/* The conversion of one service. */
typedef struct {
    StackConverter *converter;
    const json_t *model;
    const char *stack, *key;
    const json_t *service;
    json_t *spec;
} Conversion;

/* references.c: the parts of a service that name top-level definitions. */
void convert_networks(const Conversion *conversion);
void convert_mounts(const Conversion *conversion);
void convert_files(const Conversion *conversion);

/* stored_job.c: a job with a schedule, or with `run: manual`. */
bool definition_is_stored_job(const json_t *service);
void convert_stored_job(const Conversion *conversion);

/* cronjob.c: rewrites the model's services that have swarm-cronjob's labels. */
void cronjob_adopt(const ComposeModel *model, Diagnostics *diagnostics);

/* references.c: as Wanted.needs. */
json_t *convert_dependencies(const Conversion *conversion);
