/* What is known about an image. A snapshot keeps it as JSON, since that is written to files. */
#pragma once

#include "swarm/spec/snapshot.h"

typedef enum { RESOLVE_ALWAYS, RESOLVE_CHANGED, RESOLVE_NEVER } ResolveImage;

typedef enum { PRIVACY_UNKNOWN, PRIVACY_PUBLIC, PRIVACY_PRIVATE } ImagePrivacy;

/* The pointers are into the snapshot, and NULL for what is not known. */
typedef struct {
    const char *digest;
    json_t *platforms;           /* ["linux/amd64", ...] */
    const char *error;           /* why there is no digest */
    const char *platforms_error; /* why there is a digest, but no platforms */
    bool missing;                /* the registry has no such image */
    bool not_asked;              /* the plan is offline, and its snapshot lacks the image */
    bool has_credentials;        /* the user has a login for it */
    ImagePrivacy privacy;        /* whether the registry refuses it without a login */
} ImageFacts;

/* `reference` is as the user wrote it. */
ImageFacts image_facts_of(const Snapshot *snapshot, const char *reference);
