#include "swarm/cluster/inspect.h"

#include "base/each.h"
#include "base/text.h"
#include "swarm/cluster/address.h"
#include "swarm/cluster/roster.h"
#include "swarm/spec/object.h"

static void reach(void *machine, void *access)
{
    machine_reach(machine, access);
}

static bool is_claimed(const Survey *survey, const json_t *node)
{
    EACH (const Machine, machine, survey->machines)
        if (machine->node == node)
            return true;
    return false;
}

/* How sure it is that `node` is a machine whose engine cannot say so itself; 0 for not at all. */
static int likeness(const Survey *survey, const Machine *machine, const json_t *node)
{
    json_auto_t *entry = roster_read(survey->swarm, object_id(node));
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
static json_t *recognize(const Survey *survey, const Machine *machine, const json_t *nodes)
{
    json_t *best = NULL;
    int most = 0;
    JSON_EACH (node, nodes) {
        int score = is_claimed(survey, node) ? 0 : likeness(survey, machine, node);
        if (score >= most)
            best = score > most ? node : NULL;
        most = MAX(most, score);
    }
    return best;
}

/* Returns whether one of the file's managers is among `nodes`, which makes the swarm the file's. */
static bool match_nodes(Survey *survey, const json_t *nodes)
{
    EACH (Machine, machine, survey->machines)
        JSON_EACH (node, nodes)
            if (g_str_equal(
                    object_id(node),
                    json_text_or(machine->wanted, "id", json_text(machine->info, "Swarm.NodeID"))))
                machine->node = json_incref(node);

    bool ours = false;
    EACH (Machine, machine, survey->machines) {
        if (machine->error && !*json_text(machine->info, "Swarm.NodeID") &&
            !json_at(machine->wanted, "id"))
            machine->node = json_incref(recognize(survey, machine, nodes));
        ours |= machine->node && machine_wants(machine, "manager");
    }
    return ours;
}

static void add_unlisted(Survey *survey, const json_t *nodes)
{
    JSON_EACH (node, nodes) {
        if (is_claimed(survey, node))
            continue;
        json_auto_t *entry = roster_read(survey->swarm, object_id(node));
        const char *name =
            json_text_or(entry, "name", json_text_or(node, "Description.Hostname", "node"));
        bool taken = false;
        EACH (const Machine, other, survey->machines)
            taken |= g_str_equal(other->name, name);
        g_autofree char *distinct = g_strdup_printf("%s (%.12s)", name, object_id(node));
        Machine *machine = machine_new(taken ? distinct : name, NULL);
        machine->node = json_incref(node);
        g_ptr_array_add(survey->machines, machine);
    }
    EACH (Machine, machine, survey->machines)
        if (machine->node)
            machine->remembered = roster_read(survey->swarm, object_id(machine->node));
}

static void forget_swarm(Survey *survey)
{
    g_clear_pointer(&survey->swarm, json_release);
    g_clear_pointer(&survey->services, json_release);
    g_clear_pointer(&survey->tasks, json_release);
}

static bool read_swarm(Survey *survey, Machine *manager)
{
    json_auto_t *nodes = NULL;
    const struct {
        const char *path;
        json_type type;
        json_t **into;
    } reads[] = {{"/swarm", JSON_OBJECT, &survey->swarm},
                 {"/nodes", JSON_ARRAY, &nodes},
                 {"/services", JSON_ARRAY, &survey->services},
                 {"/tasks", JSON_ARRAY, &survey->tasks}};
    for (size_t i = 0; i < G_N_ELEMENTS(reads) && !manager->error; i++) {
        json_t *reply = *reads[i].into =
            machine_call(manager, &(EngineRequest){.path = reads[i].path}, &manager->error);
        if (reply && json_typeof(reply) != reads[i].type)
            engine_protocol_error(manager->engine, "its account of the swarm is not one",
                                  &manager->error);
    }
    if (!manager->error && match_nodes(survey, nodes)) {
        add_unlisted(survey, nodes);
        return true;
    }
    forget_swarm(survey);
    EACH (Machine, machine, survey->machines)
        g_clear_pointer(&machine->node, json_release);
    return false;
}

/* Those that are to stay managers are asked first. */
static Machine *find_swarm(Survey *survey)
{
    for (int staying = 1; staying >= 0; staying--)
        EACH (Machine, machine, survey->machines)
            if (machine_wants(machine, "manager") == staying && !machine->error &&
                json_flag(machine->info, "Swarm.ControlAvailable") && read_swarm(survey, machine))
                return machine;
    return NULL;
}

Survey *survey_take(const ClusterFile *file, const Access *access, bool prune)
{
    Survey *survey = g_new(Survey, 1);
    *survey = (Survey){file, prune, g_ptr_array_new_with_free_func(machine_free)};
    JSON_EACH_MEMBER (name, wanted, json_at(file->model, "nodes"))
        g_ptr_array_add(survey->machines, machine_new(name, wanted));
    threads_finish(batch_start(survey->machines, reach, access));
    survey->manager = find_swarm(survey);

    g_autoptr(GPtrArray) leaving = g_ptr_array_new();
    EACH (Machine, machine, survey->machines)
        if (prune && !machine->wanted && machine->remembered &&
            survey_is_surplus(survey, machine) && !machine_is_down(machine))
            g_ptr_array_add(leaving, machine);
    threads_finish(batch_start(leaving, reach, access));
    return survey;
}

void survey_free(Survey *survey)
{
    if (!survey)
        return;
    forget_swarm(survey);
    g_ptr_array_unref(survey->machines);
    g_free(survey);
}

bool survey_is_surplus(const Survey *survey, const Machine *machine)
{
    if (machine->wanted)
        return machine->node && machine_wants(machine, "absent");
    if (json_flag(survey->file->model, "partial"))
        return false;
    /* One that the roster knows was listed once, and did not join by itself. */
    const char *policy = json_text_or(survey->file->model, "swarm.unlisted", "prune");
    return machine->remembered || g_str_equal(policy, "prune") ||
           (g_str_equal(policy, "prune-down") && machine_is_down(machine));
}

bool survey_can_dismiss(const Machine *machine)
{
    return !machine->error && json_text_is(machine->info, "Swarm.NodeID", object_id(machine->node));
}

const char *survey_service_name(const Survey *survey, const json_t *task)
{
    JSON_EACH (service, survey->services)
        if (json_text_is(task, "ServiceID", object_id(service)))
            return object_name(service);
    return json_text(task, "ServiceID");
}
