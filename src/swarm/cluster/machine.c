#include "swarm/cluster/machine.h"

#include "base/each.h"
#include "swarm/spec/platform_list.h"

#define JOIN_TIMEOUT (10 * SECOND)
#define JOIN_POLL (200 * MILLISECOND)

enum { PARALLEL_MACHINES = 32 };

Machine *machine_new(const char *name, const json_t *wanted)
{
    Machine *machine = g_new(Machine, 1);
    *machine = (Machine){g_strdup(name), wanted};
    return machine;
}

void machine_free(void *data)
{
    Machine *machine = data;
    g_free(machine->name);
    json_decref(machine->remembered);
    engine_free(machine->engine);
    json_decref(machine->info);
    g_clear_error(&machine->error);
    json_decref(machine->node);
    g_free(machine);
}

json_t *machine_call(const Machine *machine, const EngineRequest *request, GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_t *reply = engine_call(machine->engine, request, &cause);
    if (cause) {
        g_autoptr(GRegex) secret = g_regex_new("SWM(TKN|KEY)-[\\w+/=-]*", G_REGEX_RAW, 0, NULL);
        g_autofree char *message =
            g_regex_replace_literal(secret, cause->message, -1, 0, "(hidden)", 0, NULL);
        fail_from(error, cause, "%s", message);
    }
    return reply;
}

SshOptions machine_ssh_options(const json_t *entry)
{
    return (SshOptions){json_at(entry, "ssh.options"), json_text_or(entry, "ssh.host_key", NULL)};
}

Engine *machine_connect_entry(const json_t *entry, const MachineAccess *access, GError **error)
{
    const SshOptions ssh = machine_ssh_options(entry);
    const char *tls = json_text_or(entry, "tls", NULL);
    g_autofree char *ca = tls ? g_build_filename(tls, "ca.pem", NULL) : NULL;
    g_autofree char *cert = tls ? g_build_filename(tls, "cert.pem", NULL) : NULL;
    g_autofree char *key = tls ? g_build_filename(tls, "key.pem", NULL) : NULL;
    const EngineChoice choice = {json_text(entry, "host"), .tls_verify = tls != NULL, .ca_file = ca,
                                 .cert_file = cert,        .key_file = key,           .ssh = &ssh};
    return engine_connect(&choice, access->settings, access->timeout, access->cancel, error);
}

static bool connect_engine(Machine *machine, const MachineAccess *access)
{
    const json_t *entry = machine->wanted ?: machine->remembered;
    machine->engine = access->connect ? access->connect(entry, access->data, &machine->error)
                                      : machine_connect_entry(entry, access, &machine->error);

    /* -H is the way out for a stack, but here the file names every engine. */
    if (machine->error && error_diagnosis(machine->error).remedy == REMEDY_CHOOSE_ENGINE)
        error_drop_remedy(machine->error);
    return machine->engine != NULL;
}

static void check_state(Machine *machine)
{
    const char *state = json_text(machine->info, "Swarm.LocalNodeState");
    const char *trouble = json_text(machine->info, "Swarm.Error");
    if (!*state)
        engine_protocol_error(machine->engine, "it tells nothing of a swarm", &machine->error);
    else if (g_str_equal(state, "locked"))
        fail(&machine->error, ERROR_REFUSED,
             "the swarm is locked on this manager; run \"docker swarm unlock\" there");
    else if (*trouble && json_flag(machine->info, "Swarm.ControlAvailable"))
        fail(&machine->error, ERROR_REFUSED,
             "this manager finds no leader; bring more than half of the managers back online");
    else if (!g_str_equal(state, "active") && !g_str_equal(state, "inactive"))
        fail(&machine->error, ERROR_REFUSED,
             "its membership of a swarm is in the state \"%s\"%s%s; check that it can reach the "
             "managers, or run \"docker swarm leave\" there",
             state, *trouble ? ": " : "", trouble);
}

void machine_reach(Machine *machine, const MachineAccess *access)
{
    if (!connect_engine(machine, access))
        return;
    /* The engine goes on with a join whose apply was interrupted. */
    int64_t deadline = clock_now() + JOIN_TIMEOUT;
    EngineRequest request = {.path = "/info"};
    do {
        json_decref(machine->info);
        machine->info = machine_call(machine, &request, &machine->error);
        request.delay = JOIN_POLL;
    } while (json_text_is(machine->info, "Swarm.LocalNodeState", "pending") &&
             clock_now() < deadline);
    if (machine->info)
        check_state(machine);
}

bool machine_wants(const Machine *machine, const char *role)
{
    return json_text_is(machine->wanted, "role", role);
}

bool machine_is_down(const Machine *machine)
{
    /* After an election, every node is "unknown" until it reports to the new leader. */
    return json_text_is(machine->node, "Status.State", "down") ||
           (machine->error && !json_text_is(machine->node, "Status.State", "ready"));
}

bool machine_is_bare(const Machine *machine)
{
    return json_text_is(machine->info, "Swarm.LocalNodeState", "inactive");
}

char *machine_platform(const Machine *machine)
{
    if (json_at(machine->node, "Description.Platform.Architecture"))
        return platform_of_node(machine->node);
    return machine->info ? g_strconcat(json_text(machine->info, "OSType"), "/",
                                       json_text(machine->info, "Architecture"), NULL)
                         : NULL;
}

Threads *batch_start(const GPtrArray *items, GFunc work, const void *data)
{
    Threads *batch = threads_start(work, data, (int)CLAMP(items->len, 1, PARALLEL_MACHINES));
    EACH (void, item, items)
        threads_add(batch, item);
    return batch;
}
