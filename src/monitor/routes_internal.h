/* What the monitor answers to each request. */
#pragma once

#include "monitor/cache_internal.h"
#include "monitor/hook_internal.h"

#include <microhttpd.h>

typedef struct {
    char **host_names;
    StatusCache *cache;
    Hook *hook; /* or NULL */
} Site;

/* An MHD_AccessHandlerCallback for a Site. `state` is NULL in a request's first call. */
enum MHD_Result route_request(void *site, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *body,
                              size_t *size, void **state);

/* An MHD_RequestCompletedCallback. */
void route_end_request(void *data, struct MHD_Connection *connection, void **state,
                       enum MHD_RequestTerminationCode cause);
