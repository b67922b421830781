/* The Docker or Podman that runs the containers. Any thread may use it, with its own Engine. */
#pragma once

#include "docker/client.h"

/* Labels of containers and networks. LABEL_SERVE holds the swarm's ID. */
#define LABEL_SERVE "berth.serve"
#define LABEL_NETWORK_ID "berth.serve.network"
#define LABEL_NODE_ID "com.docker.swarm.node.id"
#define LABEL_SERVICE_ID "com.docker.swarm.service.id"
#define LABEL_TASK_ID "com.docker.swarm.task.id"

#define RUNTIME_TIMEOUT (2 * MINUTE)

typedef struct {
    char *address;   /* unix://PATH */
    char *swarm_id;  /* the runtime may also run other containers */
    char *files;     /* the directory for the tasks' secrets and configs */
    json_t *info;    /* its /info */
    json_t *ulimits; /* defaults for containers; may be NULL */
    bool is_podman, is_rootless;

    GMutex networks;          /* held to create one, as Docker allows duplicate names */
    GAsyncQueue *start_slots; /* a semaphore that limits concurrent creates and starts */
} Runtime;

/*
 * Raises this process's limits to Podman's defaults for a container. Returns as Ulimits those that
 * cannot be raised so far, since no container would start with the default.
 */
json_t *runtime_raise_limits(void);

Runtime *runtime_new(const char *socket, const char *swarm_id, const char *files, json_t *ulimits,
                     GError **error);
void runtime_free(Runtime *runtime);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runtime, runtime_free)

bool runtime_is_podman_before(const Runtime *runtime, const char *version);

Engine *runtime_connect(const Runtime *runtime, int64_t timeout, const Cancel *cancel,
                        GError **error);

/* A short form of engine_call(). A NULL `method` is GET. `path` is not escaped. */
G_GNUC_PRINTF(5, 6)
json_t *runtime_call(Engine *engine, const char *method, const json_t *body, GError **error,
                     const char *path, ...);

/* The same, where only success matters. */
#define runtime_do(...) runtime_succeeded(runtime_call(__VA_ARGS__))
bool runtime_succeeded(json_t *reply);

/* "filters=...", to select this swarm's objects. `also` is one more "NAME=VALUE", or NULL. */
char *runtime_filter(const Runtime *runtime, const char *also);

/* The runtime's name for one of the swarm's networks. */
char *runtime_network_name(const char *id);
