/* The handlers of the API's routes. Only for this folder. */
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

/* "" for a parameter that is not there. */
const char *call_parameter(const ApiCall *call, const char *name);
bool call_flag(const ApiCall *call, const char *name);

/* Takes over `body`. If that is NULL, the call has been refused. */
bool call_reply(ApiCall *call, json_t *body);

/* objects.c */
ApiHandler objects_list, objects_get, objects_create, objects_update, objects_remove;

/* logs.c and distribution.c */
ApiHandler logs_answer, distribution_answer;
