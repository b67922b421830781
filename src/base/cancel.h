/* A request to stop, which another thread or a signal handler may make at any time. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    atomic_bool requested;
} Cancel;

static inline void cancel_request(Cancel *cancel)
{
    atomic_store(&cancel->requested, true);
}

static inline bool cancel_requested(const Cancel *cancel)
{
    return cancel && atomic_load(&cancel->requested);
}
