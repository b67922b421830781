/* The moves as requests. Each reads before it writes, so that it can be tried again. */
#include "swarm/cluster/apply_internal.h"

#include "swarm/cluster/address.h"
#include "swarm/cluster/plan_internal.h"
#include "swarm/cluster/roster.h"
#include "swarm/cluster/settings.h"
#include "swarm/spec/service.h"

#include <inttypes.h>

static json_t *ask(const Machine *machine, const char *path, GError **error)
{
    return machine_call(machine, &(EngineRequest){.path = path}, error);
}

static Try send_write(const Machine *machine, const EngineRequest *request, GError **error)
{
    json_auto_t *reply = machine_call(machine, request, error);
    return reply ? TRY_DONE : TRY_FAILED;
}

static Try wait_for(const char *what, const char *name, GError **error)
{
    fail(error, ERROR_TIMED_OUT, "%s%s", what, name);
    return TRY_AGAIN;
}

static json_t *joining_request(const Machine *machine)
{
    const json_t *wanted = machine->wanted;
    /* A manager must listen on the port that it advertises. */
    g_auto(Address) advertised = {0};
    (void)address_parse(json_text(wanted, "advertise"), &advertised);
    g_autofree char *anywhere =
        g_strdup_printf("%s:%u", strchr(advertised.host ?: "", ':') ? "[::]" : "0.0.0.0",
                        advertised.port ?: SWARM_PORT);
    g_auto(Address) listening = {0};
    (void)address_parse(json_text_or(wanted, "listen", anywhere), &listening);
    listening.port = listening.port ?: advertised.port ?: SWARM_PORT;
    g_autofree char *listen = address_format(&listening);
    return json_pack("{ssssssss}", "ListenAddr", listen, "AdvertiseAddr",
                     json_text(wanted, "advertise"), "DataPathAddr", json_text(wanted, "data_path"),
                     "Availability", json_text(wanted, "availability"));
}

Try try_init(ClusterRun *run, Machine *machine, GError **error)
{
    const json_t *settings = json_at(run->inventory->file->model, "swarm");
    json_auto_t *body = joining_request(machine);
    settings_put(body, settings);
    json_put(body, "AutoLockManagers", json_boolean(json_flag(settings, "autolock")));
    roster_write(json_ensure_object(body, "Spec"), run->inventory->machines);
    run->manager = machine;
    /* The reply is a bare string. */
    return send_write(machine, &(EngineRequest){"POST", "/swarm/init", body, .raw = true}, error);
}

/* Refreshes the machine's `node`. */
static bool read_node(const ClusterRun *run, Machine *machine, GError **error)
{
    const char *id = json_text_or(machine->node, "ID", json_text(machine->info, "Swarm.NodeID"));
    g_autofree char *path = engine_path("nodes", id, "");
    json_t *node = ask(run->manager, path, error);
    if (node) {
        json_decref(machine->node);
        machine->node = node;
    }
    return node != NULL;
}

Try try_read_tokens(ClusterRun *run, Machine *machine, GError **error)
{
    json_auto_t *swarm = ask(machine, "/swarm", error);
    if (!swarm || !read_node(run, machine, error))
        return TRY_FAILED;
    run->join_info = json_pack("{sO*ss}", "JoinTokens", json_at(swarm, "JoinTokens"), "Address",
                               json_text(machine->node, "ManagerStatus.Addr"));
    return TRY_NEEDLESS;
}

void join_swarm(void *item, void *data)
{
    Machine *machine = item;
    const json_t *join_info = ((const ClusterRun *)data)->join_info;
    const char *token = json_text(
        join_info, machine_wants(machine, "manager") ? "JoinTokens.Manager" : "JoinTokens.Worker");
    json_auto_t *body = joining_request(machine);
    json_put(body, "JoinToken", json_string(token));
    json_put(body, "RemoteAddrs", json_pack("[s]", json_text(join_info, "Address")));
    send_write(machine, &(EngineRequest){"POST", "/swarm/join", body}, &machine->error);
}

Try try_await_join(ClusterRun *run, Machine *machine, GError **error)
{
    if (!*json_text(machine->info, "Swarm.NodeID")) {
        json_decref(machine->info);
        machine->info = ask(machine, "/info", error);
        roster_note_join(machine);
    }
    if (!machine->info || !read_node(run, machine, error))
        return TRY_FAILED;
    if (!node_is_ready(machine->node) || !json_at(machine->node, "Description.Hostname"))
        return wait_for("it to be ready", "", error);
    if (machine_wants(machine, "manager") && !node_is_reachable_manager(machine->node))
        return wait_for("the other managers to reach it", "", error);
    return TRY_DONE;
}

/* `changes` has the keys of a node in the file. */
static Try change_node(const ClusterRun *run, Machine *machine, const json_t *changes,
                       const char *role, GError **error)
{
    if (!read_node(run, machine, error))
        return TRY_FAILED;
    json_auto_t *spec = json_deep_copy(json_at(machine->node, "Spec"));
    node_spec_put(spec, changes);
    if (role)
        json_put(spec, "Role", json_string(role));
    if (json_same(spec, json_at(machine->node, "Spec")))
        return TRY_NEEDLESS;
    g_autofree char *suffix =
        g_strdup_printf("/update?version=%" PRId64, object_version(machine->node));
    g_autofree char *path = engine_path("nodes", object_id(machine->node), suffix);
    return send_write(run->manager, &(EngineRequest){"POST", path, spec}, error);
}

Try try_update_node(ClusterRun *run, Machine *machine, GError **error)
{
    return change_node(run, machine, machine->wanted, NULL, error);
}

Try try_drain(ClusterRun *run, Machine *machine, GError **error)
{
    json_auto_t *drained = json_pack("{ss}", "availability", "drain");
    return change_node(run, machine, drained, NULL, error);
}

/* A role is changed when the swarm and the node's own engine both say so. */
static Try change_role(const ClusterRun *run, Machine *machine, bool manager, GError **error)
{
    if (change_node(run, machine, NULL, manager ? "manager" : "worker", error) == TRY_FAILED)
        return TRY_FAILED;
    bool changed = manager ? node_is_reachable_manager(machine->node)
                           : !json_at(machine->node, "ManagerStatus");
    if (changed && inventory_can_make_leave(machine)) {
        json_auto_t *info = ask(machine, "/info", error);
        if (!info)
            return TRY_FAILED;
        changed = json_flag(info, "Swarm.ControlAvailable") == manager &&
                  json_text_is(info, "Swarm.LocalNodeState", "active");
    }
    return changed ? TRY_DONE : wait_for("it to become a ", manager ? "manager" : "worker", error);
}

Try try_promote(ClusterRun *run, Machine *machine, GError **error)
{
    return change_role(run, machine, true, error);
}

Try try_demote(ClusterRun *run, Machine *machine, GError **error)
{
    /* The plan has made sure that there is one to turn to. */
    EACH (Machine, other, run->inventory->machines)
        if (!machine_wants(run->manager, "manager") && machine_wants(other, "manager") &&
            !other->error && node_is_reachable_manager(other->node))
            run->manager = other;
    return change_role(run, machine, false, error);
}

/* Writes the file's settings and the roster, less the entry of `gone`, which may be NULL. */
static Try settle(const ClusterRun *run, const Machine *gone, GError **error)
{
    json_auto_t *live = ask(run->manager, "/swarm", error);
    if (!live)
        return TRY_FAILED;
    json_auto_t *swarm = json_deep_copy(live);
    settings_put(swarm, json_at(run->inventory->file->model, "swarm"));
    json_t *spec = json_at(swarm, "Spec");
    bool visible = !json_same(spec, json_at(live, "Spec"));
    if (gone)
        roster_forget(spec, object_id(gone->node));
    else
        roster_write(spec, run->inventory->machines);
    if (json_same(spec, json_at(live, "Spec")))
        return TRY_NEEDLESS;

    g_autofree char *path = g_strdup_printf("/swarm/update?version=%" PRId64, object_version(live));
    Try sent = send_write(run->manager, &(EngineRequest){"POST", path, spec}, error);
    return sent == TRY_DONE && !visible ? TRY_NEEDLESS : sent;
}

Try try_update_swarm(ClusterRun *run, G_GNUC_UNUSED Machine *machine, GError **error)
{
    return settle(run, NULL, error);
}

/* Whether `task` stands in for one that ran on the machine when the plan was made. */
static bool is_replacement(const Inventory *inventory, const Machine *machine, const json_t *task)
{
    JSON_EACH (old, inventory->tasks)
        if (json_text_is(old, "NodeID", object_id(machine->node)) && task_is_wanted(old) &&
            json_int(old, "Slot") && json_int(old, "Slot") == json_int(task, "Slot") &&
            json_text_is(old, "ServiceID", json_text(task, "ServiceID")))
            return true;
    return false;
}

Try try_await_drain(ClusterRun *run, Machine *machine, GError **error)
{
    json_auto_t *tasks = ask(run->manager, "/tasks", error);
    if (!tasks || !read_node(run, machine, error))
        return TRY_FAILED;
    JSON_EACH (task, tasks) {
        /* The plan has told of those that find no node. They may wait for one that stays. */
        bool unplaced = task_is_alive(task) && !task_is_placed(task);
        bool may_wait = run->inventory->force ||
                        (json_at(machine->wanted, "starts") && *json_text(task, "Status.Err"));
        if (!task_is_alive(task) || (unplaced && (may_wait || !task_is_wanted(task))))
            continue;
        /* A node that dies meanwhile never reports that its tasks have stopped. */
        if (json_text_is(task, "NodeID", object_id(machine->node))) {
            if (!machine_is_down(machine) && *json_text(task, "ServiceID"))
                return wait_for("its tasks to stop", "", error);
        } else if (!json_text_is(task, "Status.State", "running") &&
                   g_strv_contains(WORDS("ready", "running"), json_text(task, "DesiredState")) &&
                   is_replacement(run->inventory, machine, task)) {
            return wait_for("another node to run ", inventory_service_name(run->inventory, task),
                            error);
        }
    }
    return TRY_DONE;
}

static bool had_a_node(const Inventory *inventory, const json_t *task)
{
    JSON_EACH (old, inventory->tasks)
        if (json_text_is(old, "ID", object_id(task)))
            return task_is_placed(old) || !task_is_alive(old);
    return false;
}

Try try_await_starts(ClusterRun *run, Machine *machine, GError **error)
{
    json_auto_t *tasks = ask(run->manager, "/tasks", error);
    if (!tasks)
        return TRY_FAILED;
    JSON_EACH_MEMBER (service, count, json_at(machine->wanted, "starts")) {
        json_int_t left = json_integer_value(count);
        JSON_EACH (task, tasks)
            left -=
                g_strv_contains(WORDS("running", "complete"), json_text(task, "Status.State")) &&
                g_str_equal(inventory_service_name(run->inventory, task), service) &&
                !had_a_node(run->inventory, task);
        if (left > 0)
            return wait_for("a task of ", service, error);
    }
    return TRY_DONE;
}

Try try_leave(G_GNUC_UNUSED ClusterRun *run, Machine *machine, GError **error)
{
    /* Since the plan was made, it may have left, and even joined another swarm. */
    json_auto_t *info = ask(machine, "/info", error);
    if (!info)
        return TRY_FAILED;
    if (!json_text_is(info, "Swarm.NodeID", object_id(machine->node)))
        return TRY_NEEDLESS;
    return send_write(machine, &(EngineRequest){"POST", "/swarm/leave"}, error);
}

Try try_remove(ClusterRun *run, Machine *machine, GError **error)
{
    /* Without force, it would have to miss its heartbeats first. */
    g_autofree char *path = engine_path("nodes", object_id(machine->node), "?force=1");
    g_autoptr(GError) cause = NULL;
    if (send_write(run->manager, &(EngineRequest){"DELETE", path}, &cause) == TRY_FAILED &&
        cause->code != ERROR_NOT_FOUND) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return TRY_FAILED;
    }
    return settle(run, machine, error) == TRY_FAILED ? TRY_FAILED : TRY_DONE;
}
