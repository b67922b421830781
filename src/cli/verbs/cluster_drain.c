/* cluster drain and activate. They need only a manager, and so no cluster file. */
#include "base/each.h"
#include "cli/cluster_command.h"
#include "cli/stack_command.h"
#include "swarm/spec/service.h"

static bool goes_by_file(const Options *options)
{
    return options->cluster_file ||
           (!options->host && !options->context && !options->project && !options->environment &&
            g_file_test(CLUSTER_FILE, G_FILE_TEST_EXISTS));
}

static Inventory *read_by_file(ClusterCommand *command, const Invocation *invocation)
{
    if (!cluster_command_begin(command, invocation))
        return NULL;
    if (!invocation->options->project && !invocation->options->environment)
        return inventory_read(command->file, &command->access, false);
    g_autoptr(GError) error = NULL;
    fail(&error, ERROR_INVALID, "give either a cluster file or a project, not both");
    cluster_command_fail(command, error);
    return NULL;
}

static Engine *hand_over(G_GNUC_UNUSED const json_t *entry, void *data,
                         G_GNUC_UNUSED GError **error)
{
    StackCommand *connected = data;
    return g_steal_pointer(&connected->engine);
}

/* Through the engine that a verb on a stack would use, as if a file listed just that. */
static Inventory *read_by_engine(ClusterCommand *command, StackCommand *connection)
{
    bool connected = stack_command_name(connection) && stack_command_connect(connection);
    diagnostics_add_all(command->problems, connection->problems);
    if (!connected)
        return NULL;
    command->file = g_new(ClusterFile, 1);
    *command->file = (ClusterFile){
        json_pack("{s{s{ss}}}", "nodes", "the engine", "role", "manager"), origins_new()};
    command->access = (MachineAccess){.connect = hand_over, .data = connection};
    Inventory *inventory = inventory_read(command->file, &command->access, false);
    if (inventory->manager) {
        Machine *manager = inventory->manager;
        g_free(manager->name);
        manager->name =
            g_strdup(json_text_or(manager->remembered, "name", node_title(manager->node)));
    }
    return inventory;
}

static ExitStatus set_availability(const Invocation *invocation, const char *availability,
                                   const char *state)
{
    Invocation of_no_stack = *invocation;
    of_no_stack.stack = NULL;
    of_no_stack.operands++;
    g_auto(StackCommand) connection = stack_command_new(&of_no_stack);
    g_auto(ClusterCommand) command = {0};
    bool by_file = goes_by_file(invocation->options);
    if (!by_file)
        command = (ClusterCommand){invocation, diagnostics_new()};
    Inventory *inventory =
        by_file ? read_by_file(&command, invocation) : read_by_engine(&command, &connection);

    g_autofree char *node = g_utf8_make_valid(*invocation->operands, -1);
    if (inventory) {
        inventory->force = invocation->options->force;
        command.plan = cluster_plan_availability(inventory, node, availability);
        /* With no file, no node is missing from one. */
        EACH (ReportNode, shown, by_file ? NULL : command.plan->report->nodes)
            shown->listed = true;
    }
    g_autofree char *success = g_strdup_printf("%s is %s.", node, state);
    return cluster_command_apply(&command, success);
}

ExitStatus verb_cluster_drain(const Invocation *invocation)
{
    return set_availability(invocation, "drain", "drained");
}

ExitStatus verb_cluster_activate(const Invocation *invocation)
{
    return set_availability(invocation, "active", "active");
}
