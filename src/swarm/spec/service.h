/* Questions about services, their tasks and the nodes that run them. */
#pragma once

#include "base/units.h"
#include "swarm/spec/object.h"

/* Paths in a service's spec. */
#define CONTAINER "TaskTemplate.ContainerSpec."
#define PATH_IMAGE CONTAINER "Image"
#define PATH_MOUNTS CONTAINER "Mounts"
#define PATH_CREDENTIAL_CONFIG CONTAINER "Privileges.CredentialSpec.Config"
#define PATH_NETWORKS "TaskTemplate.Networks"
#define PATH_CONSTRAINTS "TaskTemplate.Placement.Constraints"
#define PATH_PLATFORMS "TaskTemplate.Placement.Platforms"
#define PATH_FORCE_UPDATE "TaskTemplate.ForceUpdate"
#define PATH_PORTS "EndpointSpec.Ports"
#define PATH_REPLICAS "Mode.Replicated.Replicas"

#define DEFAULT_RESTART_DELAY (5 * SECOND)

#define NETWORK_OPTION_MTU "com.docker.network.driver.mtu"

/* The engine adds this to the options of every overlay network. */
#define NETWORK_OPTION_VXLAN_IDS "com.docker.network.driver.overlay.vxlanid_list"

typedef enum { MODE_REPLICATED, MODE_GLOBAL, MODE_REPLICATED_JOB, MODE_GLOBAL_JOB } Mode;

/* "web" for "shop_web". Works for any object; a name without the prefix is its own key. */
const char *service_key(const char *name, const char *stack);

Mode service_mode(const json_t *spec);
const char *mode_name(Mode mode);
bool service_is_job(const json_t *spec);
bool service_is_global(const json_t *spec);

/* Whether a task that exits with 0 is not restarted. */
bool service_runs_once(const json_t *spec);

/* How many tasks should run, or complete. A global service's number depends on `nodes`. */
int64_t service_task_count(const json_t *spec, const json_t *nodes);

/* How a service's spec refers to objects of one kind. */
typedef struct {
    const char *list; /* a path in the spec */
    const char *name; /* the member of each entry that names the object */
    const char *id;   /* the member that the engine uses; a network has one for both */
} Reference;

const Reference *service_reference(Kind kind);

/* Whether the spec refers to the object by this name. */
bool service_uses(const json_t *spec, Kind kind, const char *name);

/* Adds the names that the spec refers to as keys of `uses`, each with the service's name. */
void service_note_uses(const json_t *spec, Kind kind, json_t *uses);

/* Whether it is a named volume whose data is on one node alone. */
bool mount_is_local_volume(const json_t *mount);

/* Whether two mounts ask for the same volume driver, with the same options. */
bool mounts_share_driver(const json_t *a, const json_t *b);

/* Networks that every node has by itself, which take no aliases. */
bool network_is_predefined(const char *name);

/* Whether two entries of EndpointSpec.Ports are the same published port, in any mode. */
bool ports_overlap(const json_t *a, const json_t *b);

/* Whether the manager refuses them together. Host ports clash only on a node. */
bool ports_conflict(const json_t *a, const json_t *b);

/* "8080:80/tcp", followed by the mode unless that is ingress. */
char *port_format(const json_t *port);

/* Whether its tasks keep others off a node: it reserves something, or publishes a host port. */
bool service_takes_room(const json_t *spec);

/* "8080/tcp": what two ports that overlap have in common. */
char *port_key(const json_t *port);

/* Adds a service's published ports to `index`: arrays of {"service", "port"}, by port_key(). */
void service_index_ports(const char *name, const json_t *ports, json_t *index);

/* A task that has not ended, whether or not it has started. */
bool task_is_alive(const json_t *task);

/* A task that has not ended, and that the scheduler has given to a node. */
bool task_is_placed(const json_t *task);

/* A task that the manager has not given up on, or told to stop. */
bool task_is_wanted(const json_t *task);

bool task_has_failed(const json_t *task);

/* Its host name, or else its ID. */
const char *node_title(const json_t *node);

bool node_is_up(const json_t *node);

/* Down, or drained: Swarm gives up its tasks. */
bool node_loses_tasks(const json_t *node);

/* Up, and neither drained nor paused. */
bool node_takes_tasks(const json_t *node);

/* `engine` is the Description.Engine of a node. */
bool engine_lists_plugin(const json_t *engine, const char *type, const char *name);
