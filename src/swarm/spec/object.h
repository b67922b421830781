/* The kinds of object that a stack owns, and what they share: a name, labels and an owner. */
#pragma once

#include "base/json.h"

/* In the order of creation: each may refer to those before it. */
typedef enum { KIND_NETWORK, KIND_SECRET, KIND_CONFIG, KIND_SERVICE, KINDS } Kind;

#define LABEL_STACK "com.docker.stack.namespace"
#define LABEL_IMAGE "com.docker.stack.image"

/* berth's own labels are stored data: see docs/stored-data.md before changing one. */
#define LABEL_FORMAT "berth.format"
#define LABEL_VERSION_OF "berth.version-of"
#define LABEL_FINGERPRINT "berth.fingerprint"
#define LABEL_MADE_BY "berth.made-by"
#define LABEL_REVISION "berth.revision"
#define LABEL_PART "berth.part"
#define LABEL_OUTCOME "berth.outcome"
#define LABEL_LOCK "berth.lock"
#define LABEL_HOLDER "berth.holder"
#define LABEL_PROJECT "berth.project"
#define LABEL_ENVIRONMENT "berth.environment"
#define LABEL_SYNC "berth.sync"
#define LABEL_HOLD "berth.hold"
#define LABEL_TASK_OF "berth.task-of"
#define LABELS_FORMAT "1"

/* "service" */
const char *kind_name(Kind kind);

/* "services": the key in stack files and the path in the Engine API. */
const char *kind_plural(Kind kind);

/* The longest name that the engine accepts. */
size_t kind_name_limit(Kind kind);

/* The most bytes that a config or a secret can hold. */
size_t kind_data_limit(Kind kind);

/* Why the engine would refuse this name, or NULL. */
char *kind_name_fault(Kind kind, const char *name);

/* "" for a label that is not there. */
const char *spec_label(const json_t *spec, const char *label);
void spec_set_label(json_t *spec, const char *label, const char *value);

/* These take a whole object, with its ID and its Spec. */
const char *object_id(const json_t *object);
const char *object_name(const json_t *object);
const char *object_label(const json_t *object, const char *label);
int64_t object_version(const json_t *object);
bool object_in_stack(const json_t *object, const char *stack);

/* The name of a config in which berth keeps something of a stack's: "berth.STACK.SUFFIX". */
char *bookkeeping_name(const char *stack, const char *suffix);

/* That of the config which names a stack's project: see owner.h. */
#define OWNER_SUFFIX "project"

/* The spec of such a config, with the labels that they all have. */
json_t *bookkeeping_spec(const char *stack, const char *suffix);
bool object_is_bookkeeping(const json_t *object);
