#include "swarm/cluster/inventory.h"

#include "base/each.h"
#include "base/text.h"
#include "swarm/cluster/address.h"
#include "swarm/cluster/roster.h"
#include "swarm/spec/object.h"

static void reach(void *machine, void *access)
{
    machine_reach(machine, access);
}

static bool is_claimed(const Inventory *inventory, const json_t *node)
{
    EACH (const Machine, machine, inventory->machines)
        if (machine->node == node)
            return true;
    return false;
}

int inventory_likeness(const json_t *swarm, const Machine *machine, const json_t *node)
{
    json_auto_t *entry = roster_read(swarm, object_id(node));
    if (json_text_is(entry, "host", json_text(machine->wanted, "host")))
        return 3;

    g_auto(Address) advertised = {0};
    g_autofree char *host = address_url_host(json_text(machine->wanted, "host"));
    const char *address = json_text_or(node, "Status.Addr", "?");
    if (g_str_equal(address, host) ||
        (address_parse(json_text(machine->wanted, "advertise"), &advertised) &&
         g_str_equal(address, advertised.host)))
        return 2;
    return g_strv_contains(WORDS(machine->name, host, json_text(machine->info, "Name")),
                           json_text_or(node, "Description.Hostname", "?"));
}

/* NULL unless one node is more like the machine than any other. */
static json_t *recognize(const Inventory *inventory, const Machine *machine, const json_t *nodes)
{
    json_t *best = NULL;
    int most = 0;
    JSON_EACH (node, nodes) {
        int score =
            is_claimed(inventory, node) ? 0 : inventory_likeness(inventory->swarm, machine, node);
        if (score >= most)
            best = score > most ? node : NULL;
        most = MAX(most, score);
    }
    return best;
}

/* Returns whether one of the file's managers is among `nodes`, which makes the swarm the file's. */
static bool match_nodes(Inventory *inventory, const json_t *nodes)
{
    EACH (Machine, machine, inventory->machines)
        JSON_EACH (node, nodes)
            if (g_str_equal(
                    object_id(node),
                    json_text_or(machine->wanted, "id", json_text(machine->info, "Swarm.NodeID"))))
                machine->node = json_incref(node);

    bool ours = false;
    EACH (Machine, machine, inventory->machines) {
        if (machine->error && !*json_text(machine->info, "Swarm.NodeID") &&
            !json_at(machine->wanted, "id"))
            machine->node = json_incref(recognize(inventory, machine, nodes));
        ours |= machine->node && machine_wants(machine, "manager");
    }
    return ours;
}

static void add_unlisted(Inventory *inventory, const json_t *nodes)
{
    JSON_EACH (node, nodes) {
        if (is_claimed(inventory, node))
            continue;
        json_auto_t *entry = roster_read(inventory->swarm, object_id(node));
        const char *name =
            json_text_or(entry, "name", json_text_or(node, "Description.Hostname", "node"));
        bool taken = false;
        EACH (const Machine, other, inventory->machines)
            taken |= g_str_equal(other->name, name);
        g_autofree char *distinct = g_strdup_printf("%s (%.12s)", name, object_id(node));
        Machine *machine = machine_new(taken ? distinct : name, NULL);
        machine->node = json_incref(node);
        g_ptr_array_add(inventory->machines, machine);
    }
    EACH (Machine, machine, inventory->machines)
        if (machine->node)
            machine->remembered = roster_read(inventory->swarm, object_id(machine->node));
}

static void forget_swarm(Inventory *inventory)
{
    g_clear_pointer(&inventory->swarm, json_release);
    g_clear_pointer(&inventory->services, json_release);
    g_clear_pointer(&inventory->tasks, json_release);
}

static bool read_swarm(Inventory *inventory, Machine *manager)
{
    json_auto_t *nodes = NULL;
    const struct {
        const char *path;
        json_type type;
        json_t **into;
    } reads[] = {{"/swarm", JSON_OBJECT, &inventory->swarm},
                 {"/nodes", JSON_ARRAY, &nodes},
                 {"/services", JSON_ARRAY, &inventory->services},
                 {"/tasks", JSON_ARRAY, &inventory->tasks}};
    for (size_t i = 0; i < G_N_ELEMENTS(reads) && !manager->error; i++) {
        json_t *reply = *reads[i].into =
            machine_call(manager, &(EngineRequest){.path = reads[i].path}, &manager->error);
        if (reply && json_typeof(reply) != reads[i].type)
            engine_protocol_error(manager->engine, "its account of the swarm is not one",
                                  &manager->error);
    }
    if (!manager->error && match_nodes(inventory, nodes)) {
        add_unlisted(inventory, nodes);
        return true;
    }
    forget_swarm(inventory);
    EACH (Machine, machine, inventory->machines)
        g_clear_pointer(&machine->node, json_release);
    return false;
}

/* Those that are to stay managers are asked first. */
static Machine *find_swarm(Inventory *inventory)
{
    for (int staying = 1; staying >= 0; staying--)
        EACH (Machine, machine, inventory->machines)
            if (machine_wants(machine, "manager") == staying && !machine->error &&
                json_flag(machine->info, "Swarm.ControlAvailable") &&
                read_swarm(inventory, machine))
                return machine;
    return NULL;
}

Inventory *inventory_read(const ClusterFile *file, const MachineAccess *access, bool prune)
{
    Inventory *inventory = g_new(Inventory, 1);
    *inventory = (Inventory){file, prune, g_ptr_array_new_with_free_func(machine_free)};
    JSON_EACH_MEMBER (name, wanted, json_at(file->model, "nodes"))
        g_ptr_array_add(inventory->machines, machine_new(name, wanted));
    threads_finish(batch_start(inventory->machines, reach, access));
    inventory->manager = find_swarm(inventory);

    g_autoptr(GPtrArray) leaving = g_ptr_array_new();
    EACH (Machine, machine, inventory->machines)
        if (prune && !machine->wanted && machine->remembered &&
            inventory_is_surplus(inventory, machine) && !machine_is_down(machine))
            g_ptr_array_add(leaving, machine);
    threads_finish(batch_start(leaving, reach, access));
    return inventory;
}

void inventory_free(Inventory *inventory)
{
    if (!inventory)
        return;
    forget_swarm(inventory);
    g_ptr_array_unref(inventory->machines);
    g_free(inventory);
}

bool inventory_is_surplus(const Inventory *inventory, const Machine *machine)
{
    if (machine->wanted)
        return machine->node && machine_wants(machine, "absent");
    if (json_flag(inventory->file->model, "partial"))
        return false;
    /* One that the roster knows was listed once, and did not join by itself. */
    const char *policy = json_text_or(inventory->file->model, "swarm.unlisted", "prune");
    return machine->remembered || g_str_equal(policy, "prune") ||
           (g_str_equal(policy, "prune-down") && machine_is_down(machine));
}

bool inventory_can_make_leave(const Machine *machine)
{
    return !machine->error && json_text_is(machine->info, "Swarm.NodeID", object_id(machine->node));
}

const char *inventory_service_name(const Inventory *inventory, const json_t *task)
{
    JSON_EACH (service, inventory->services)
        if (json_text_is(task, "ServiceID", object_id(service)))
            return object_name(service);
    return json_text(task, "ServiceID");
}
