#include "cli/complete_names.h"

#include "base/each.h"
#include "cli/stack_command.h"
#include "swarm/apply/read_cluster.h"
#include "swarm/spec/service.h"
#include "swarm/stack/tasks.h"

#define COMPLETION_TIMEOUT "2s"

/* A shell puts the name on its command line as it is, and a label can hold any text. */
static void add_name(json_t *names, const char *name)
{
    if (g_regex_match_simple("^[A-Za-z0-9][A-Za-z0-9._-]*\\z", name, 0, 0))
        json_array_append_new(names, json_string(name));
}

static void add_service(json_t *names, const Snapshot *snapshot, const json_t *service,
                        NameKind kind)
{
    const char *stack = object_label(service, LABEL_STACK);
    if (kind == NAMES_STACKS)
        add_name(names, stack);
    else if (kind == NAMES_SERVICES && *stack)
        add_name(names, service_key(object_name(service), stack));
    json_auto_t *tasks = *stack ? service_task_names(snapshot, service) : NULL;
    JSON_EACH_MEMBER (id, name, tasks)
        add_name(names, json_string_value(name));
}

/* Until a stack has been typed, those of all stacks are offered. */
static void add_from_swarm(json_t *names, StackCommand *command, NameKind kind)
{
    static const ReadParts parts[] = {[NAMES_STACKS] = READ_SERVICES,
                                      [NAMES_SERVICES] = READ_SERVICES,
                                      [NAMES_TASKS] = READ_SERVICES | READ_TASKS | READ_NODES,
                                      [NAMES_NODES] = READ_NODES};
    /* ssh must not ask for anything in the middle of a command line. */
    g_setenv("SSH_ASKPASS", "false", TRUE);
    g_setenv("SSH_ASKPASS_REQUIRE", "force", TRUE);
    if (!stack_command_open_engine(command))
        return;
    const Desired *named = command->invocation->stack ? each_item(command->named, 0) : NULL;
    const Reading reading = {parts[kind], named ? named->stack : NULL, .own_services = true};
    g_autoptr(Snapshot) snapshot = snapshot_new(engine_api(command->engine));
    if (!engine_read(command->engine, &reading, snapshot, NULL))
        return;
    JSON_EACH_MEMBER (name, service, snapshot->objects[KIND_SERVICE])
        add_service(names, snapshot, service, kind);
    JSON_EACH (node, kind == NAMES_NODES ? snapshot->nodes : NULL)
        add_name(names, json_text(node, "Description.Hostname"));
}

json_t *complete_names(const Verb *verb, char *const *words, const char *stack, NameKind kind)
{
    g_auto(Options) options = {0};
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "berth");
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    if (!options_parse(&options, verb->groups | OPTIONS_COMMON, false, &arguments, NULL))
        return json_array();
    options.request_timeout = options.request_timeout ?: g_strdup(COMPLETION_TIMEOUT);

    /* The shells' scripts drop what goes to stderr. */
    char *const operands[] = {kind == NAMES_STACKS ? NULL : (char *)stack, NULL};
    const Console console = console_open(stderr, "never");
    const Invocation invocation = {&options, *operands, console, console, NULL, operands, verb};
    g_auto(StackCommand) command = stack_command_new(&invocation);
    json_auto_t *names = json_array();
    bool found = stack_command_name(&command);
    if (command.project && kind == NAMES_STACKS) {
        EACH (const ProjectStack, listed, command.project->stacks)
            add_name(names, listed->key);
    } else if (found && (verb->groups & OPTIONS_ENGINE)) {
        add_from_swarm(names, &command, kind);
    }
    return json_sorted_set(names);
}
