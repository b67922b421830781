/* The members of the Engine API's specs, as tables for normalize.c. */
#pragma once

#include "swarm/spec/object.h"

/* A later engine may have members that these tables lack, so there the unknown ones are kept. */
#define NEWEST_KNOWN_API 151

typedef enum {
    MEMBER_TEXT,
    MEMBER_CHOICE,
    MEMBER_FLAG,
    MEMBER_INTEGER,
    MEMBER_COUNT,   /* not negative */
    MEMBER_COUNT32, /* and it fits 32 bits */
    MEMBER_RATIO,
    MEMBER_TEXTS,
    MEMBER_TEXT_LISTS,
    MEMBER_MAP,
    MEMBER_OBJECT, /* kept even if it is empty */
    MEMBER_OBJECTS,
} MemberType;

typedef enum {
    MEMBER_KEPT = 1 << 0,     /* a zero that was sent is stored */
    MEMBER_ALWAYS = 1 << 1,   /* and so is one that was not */
    MEMBER_ANY_CASE = 1 << 2, /* of a choice */
    MEMBER_LENIENT = 1 << 3,  /* a choice that is unknown becomes the first */
} MemberFlags;

typedef struct Member {
    const char *name; /* NULL ends a table */
    MemberType type;
    MemberFlags flags;
    const struct Member *members;
    const char *const *choices; /* the first is the default */
    int since;                  /* the first API version that has it */
} Member;

const Member *schema_of(Kind kind);
const Member *schema_of_node(void);
