/*
 * The field table: each part of a spec that a stack file can set.
 *
 * Specs stay in the Engine API's own JSON. Comparing, patching and printing go by this table, so a
 * field that it does not list, such as one from a newer engine, is never touched.
 */
#pragma once

#include "swarm/spec/object.h"

#define PATH_NAME_SERVERS "TaskTemplate.ContainerSpec.DNSConfig.Nameservers"
#define PATH_GENERIC_RESOURCES "TaskTemplate.Resources.Reservations.GenericResources"

typedef enum {
    TYPE_VALUE, /* text, a number, a boolean, or an object compared as a whole */
    TYPE_DURATION,
    TYPE_SIZE,
    TYPE_CPUS,
    TYPE_RATIO,
    TYPE_IMAGE,
    TYPE_MODE,
    TYPE_SEQUENCE, /* a list whose order matters */
    TYPE_PREFERENCES,
    TYPE_PLATFORMS,
    TYPE_SUBNETS,

    /* From here on, a field is made of named entries, in no order, compared one by one. */
    TYPE_SET,
    TYPE_CAPABILITIES,
    TYPE_CONSTRAINTS,
    TYPE_PORTS,
    TYPE_GENERIC_RESOURCES,
    TYPE_MAP,
    TYPE_ENVIRONMENT,
    TYPE_ULIMITS,
    TYPE_MOUNTS,
    TYPE_NETWORKS,
    TYPE_SECRETS,
    TYPE_CONFIGS,
    FIELD_TYPES,
} FieldType;

typedef enum {
    FIELD_SENSITIVE = 1 << 0,   /* its values are shown only when asked for */
    FIELD_ZERO_COUNTS = 1 << 1, /* 0 is a value; for the others it means the default */
    FIELD_WRITE_OUT = 1 << 2, /* the engine applies the default only if the parent is absent too */
    FIELD_ADDRESSES = 1 << 3, /* each text in its list starts with an IP address */
} FieldFlags;

typedef struct {
    const char *path; /* in the spec */
    const char *key;  /* in a stack file */
    FieldType type;
    FieldFlags flags;
    int64_t default_number;
    const char *default_text;
} Field;

/* The table for a kind. It ends with a row whose path is NULL. */
const Field *fields_of(Kind kind);

bool field_has_entries(const Field *field);

/* Whether a password could be part of its value. */
bool field_holds_free_text(const Field *field);

/* Whether `key` is the field's own, or that of a block around it. */
bool field_is_under(const Field *field, const char *key);

typedef enum {
    EFFECT_NONE,
    EFFECT_PLACEMENT, /* replaces the tasks whose node fails the new constraints */
    EFFECT_ENDPOINT,  /* replaces every task, unless placement changes too */
    EFFECT_TASK,      /* replaces every task */
} Effect;

/* What a change to a service's field does to its tasks. */
Effect field_effect(const Field *field);

/* A member of a service's spec that an older engine drops silently. */
typedef struct {
    const char *list; /* the path of a list whose entries hold it, or NULL */
    const char *path;
    const char *key;
    int since;           /* the first API version that keeps it: 144 for 1.44 */
    const char *release; /* of Docker, for that version */
    bool essential;      /* running without it would be wrong, not just different */
} VersionedField;

/* Ends with a row whose path is NULL. */
const VersionedField *versioned_fields(void);
