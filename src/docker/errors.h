/*
 * What an engine's error texts mean.
 *
 * An engine gives no codes, so its words have to be matched. That is done here and nowhere else.
 * This header does no I/O, so the planner may use it.
 */
#pragma once

#include "base/error.h"

typedef enum {
    CAUSE_OUT_OF_SEQUENCE = 1 << 0, /* an update was sent with an old version */
    CAUSE_ONLY_LABELS = 1 << 1,     /* an update would change the data of a config or secret */
    CAUSE_ELECTION = 1 << 2,        /* the managers are choosing a leader */
    CAUSE_QUORUM = 1 << 3,          /* the change would leave too few managers */
    CAUSE_NEEDS_ADVERTISE = 1 << 4, /* the engine cannot choose its own address */
    CAUSE_ALREADY_EXISTS = 1 << 5,
    CAUSE_PORT_IN_USE = 1 << 6,
    CAUSE_NETWORK_HAS_TASKS = 1 << 7,
    CAUSE_NETWORK_HAS_ENDPOINTS = 1 << 8,
    CAUSE_VOLUME_IN_USE = 1 << 9,
    CAUSE_IMAGE_IN_USE = 1 << 10,
    CAUSE_PULL_FAILED = 1 << 11,       /* of a task */
    CAUSE_CONSTRAINTS_UNMET = 1 << 12, /* of a task, whose node has changed */
    CAUSE_EXIT_STATUS = 1 << 20,       /* of a task, whose command ran and then failed */
    CAUSE_LOGS_FAILED = 1 << 21,       /* a line in a log is the engine's own error */
    CAUSE_NODE_UNAVAILABLE = 1 << 22,  /* a manager cannot ask a node for its logs */
} EngineCause;

/* Whether the engine refused a request for one of `causes`. `error` may be NULL. */
bool engine_error_has(const GError *error, EngineCause causes);

/* The same for a text that the engine has stored, such as a task's Status.Err. */
bool engine_text_has(const char *text, EngineCause causes);
