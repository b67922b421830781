/* The Docker or Podman that runs the containers. Any thread may use it, with its own Engine. */
#pragma once

#include "docker/client.h"

/* On containers and networks. The first has the swarm's ID; Swarm has the others too. */
#define LABEL_SERVE "berth.serve"
#define LABEL_NETWORK_ID "berth.serve.network"
#define LABEL_NODE_ID "com.docker.swarm.node.id"
#define LABEL_SERVICE_ID "com.docker.swarm.service.id"
#define LABEL_TASK_ID "com.docker.swarm.task.id"

#define RUNTIME_TIMEOUT (2 * MINUTE)

typedef struct {
    char *address;   /* unix://PATH */
    char *swarm_id;  /* it may run the containers of others too */
    char *files;     /* the directory for the tasks' secrets and configs */
    json_t *info;    /* its /info */
    json_t *ulimits; /* for the containers that set none of that name; may be NULL */
    bool is_podman, is_rootless;

    GMutex networks;    /* held while one is made, as Docker would make two of one name */
    GAsyncQueue *turns; /* a token for each container that may be made or started at once */
} Runtime;

/*
 * Raises this process's limits to what Podman gives each container. Returns as Ulimits those that
 * cannot go so high, since no container would start with them.
 */
json_t *runtime_raise_limits(void);

Runtime *runtime_new(const char *socket, const char *swarm_id, const char *files, json_t *ulimits,
                     GError **error);
void runtime_free(Runtime *runtime);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runtime, runtime_free)

bool runtime_is_podman_before(const Runtime *runtime, const char *version);

Engine *runtime_connect(const Runtime *runtime, int64_t timeout, const Cancel *cancel,
                        GError **error);

/* engine_call() in short. A NULL `method` is GET. What goes into `path` must need no escaping. */
G_GNUC_PRINTF(5, 6)
json_t *runtime_call(Engine *engine, const char *method, const json_t *body, GError **error,
                     const char *path, ...);

/* The same, where only success matters. */
#define runtime_do(...) runtime_succeeded(runtime_call(__VA_ARGS__))
bool runtime_succeeded(json_t *reply);

/* "filters=...", for this swarm's own. `also` is one more label, "NAME=VALUE", or NULL. */
char *runtime_filter(const Runtime *runtime, const char *also);

/* What the runtime calls one of the swarm's networks. */
char *runtime_network_name(const char *id);
