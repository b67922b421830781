/* The handlers of the API's routes. */
#pragma once

#include "serve/api/api.h"
#include "serve/http/target.h"

typedef struct {
    const Api *api;
    const ApiRequest *request;
    Manager *manager;
    const char *collection; /* the path's first part */
    Kind kind;              /* of the collection; KINDS if it has none */
    const char *reference;  /* what the route's "*" stands for */
    const RequestTarget *target;
    json_t *body;
    ApiResponse *response;
    Refusal refusal;
} ApiCall;

/* Returns false after setting the call's refusal. */
typedef bool ApiHandler(ApiCall *call);

/* Takes over `body`. If that is NULL, the call has been refused. */
bool api_call_reply(ApiCall *call, json_t *body);

/* objects.c */
ApiHandler objects_list, objects_get, objects_create, objects_update, objects_remove;

/* swarm.c */
ApiHandler swarm_inspect, swarm_init, swarm_join, swarm_leave, swarm_refuse_change;

/* logs.c and distribution.c */
ApiHandler logs_get, distribution_get;
