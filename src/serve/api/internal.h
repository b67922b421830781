/* The handlers of the API's routes. */
#pragma once

#include "serve/api/api.h"

typedef struct {
    const Api *api;
    const ApiRequest *request;
    Manager *manager;
    const char *collection; /* the path's first part */
    Kind kind;              /* of the collection; KINDS if it has none */
    const char *reference;  /* what the route's "*" stands for */
    GHashTable *query;
    json_t *body;
    ApiResponse *response;
    Refusal refusal;
} ApiCall;

/* Returns false after setting the call's refusal. */
typedef bool ApiHandler(ApiCall *call);

/* A query parameter, or "" if it is absent. */
const char *api_call_parameter(const ApiCall *call, const char *name);
bool api_call_flag(const ApiCall *call, const char *name);

/* Takes over `body`. If that is NULL, the call has been refused. */
bool api_call_reply(ApiCall *call, json_t *body);

/* objects.c */
ApiHandler objects_list, objects_get, objects_create, objects_update, objects_remove;

/* logs.c and distribution.c */
ApiHandler logs_get, distribution_get;
