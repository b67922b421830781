/* One machine of a cluster: what the file wants of it, its engine, and what the swarm knows. */
#pragma once

#include "base/threads.h"
#include "docker/client.h"
#include "http/ssh.h"

/* How engines are reached. It must outlive all that is made with it. */
typedef struct {
    const DockerSettings *settings;
    int64_t timeout; /* of each request */
    const Cancel *cancel;

    /* If set, it takes the place of the above. It is called on many threads at once. */
    Engine *(*connect)(const json_t *entry, void *data, GError **error);
    void *data;
} MachineAccess;

typedef struct {
    char *name;
    const json_t *wanted; /* its entry in the file; NULL if it is unlisted */
    json_t *remembered;   /* its entry in the roster, or NULL */
    Engine *engine;
    json_t *info;  /* the engine's own account, if it answered */
    GError *error; /* why the engine cannot be used */
    json_t *node;  /* the swarm's object, if it is a member */
} Machine;

Machine *machine_new(const char *name, const json_t *wanted);
void machine_free(void *data);

/* Connects to the engine of an entry in the file or the roster. Ignores `access->connect`. */
Engine *machine_connect_entry(const json_t *entry, const MachineAccess *access, GError **error);

/* Connects and reads `info`, or sets `error`. */
void machine_reach(Machine *machine, const MachineAccess *access);

/* One request, waited for. Never NULL on success. Tokens are masked in errors. */
json_t *machine_call(const Machine *machine, const EngineRequest *request, GError **error);

bool machine_wants(const Machine *machine, const char *role);

/* Whether the swarm has lost touch with this member. */
bool machine_is_down(const Machine *machine);

/* Whether its engine answered, and is in no swarm. */
bool machine_is_bare(const Machine *machine);

/* "linux/aarch64", or NULL if nobody knows. */
char *machine_platform(const Machine *machine);

/* The result borrows from `entry`, a node's entry in the file or the roster. */
SshOptions machine_ssh_options(const json_t *entry);

/* Calls `work(item, data)` for each item on other threads. threads_finish() waits for them. */
Threads *batch_start(const GPtrArray *items, GFunc work, const void *data);
