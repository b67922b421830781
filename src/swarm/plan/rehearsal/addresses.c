/*
 * Counting a network's addresses. Each task takes one from the moment that it is made, each service
 * with a virtual IP one, and each node that has a task on the network one, for its load balancer.
 */
#include "swarm/plan/rehearsal/allocation.h"

#include "base/text.h"
#include "swarm/plan/rehearsal/placement.h"
#include "swarm/spec/network.h"

#include <inttypes.h>

enum { USUAL_SUBNET_LENGTH = 24, AMPLE_BITS = 40 };

/* What is on one network once the plan is applied. */
typedef struct {
    const json_t *network;
    GPtrArray *services; /* the manager's */
    int64_t virtual_ips;
    int64_t lasting; /* tasks that all hold an address at once */
    int64_t passing; /* more that may: those of jobs, and the new ones of an update */
    bool runs_job;   /* whose tasks can take turns, as long as one address is free */

    const Change *grower; /* a service that takes more than it did */
    const Change *surger; /* one whose new tasks cannot wait for an old task's address */
} Usage;

typedef struct {
    Plan *plan;
    const Manager *manager;
    GHashTable *changes[KINDS]; /* by name */
    GHashTable *by_id;
    GPtrArray *usages;
    const json_t *ingress;
    json_t *spans; /* by service ID, the nodes that have its tasks, as keys; made when needed */
} Count;

static void usage_free(void *data)
{
    Usage *usage = data;
    g_ptr_array_unref(usage->services);
    g_free(usage);
}

static int64_t capped(int64_t count)
{
    return CLAMP(count, 0, G_MAXINT32);
}

static int64_t tasks_at_once(const Count *count, const json_t *spec)
{
    int64_t tasks = spec ? capped(service_task_count(spec, count->plan->snapshot->nodes)) : 0;
    int64_t at_once = json_int(spec, "Mode.ReplicatedJob.MaxConcurrent");
    return at_once > 0 ? MIN(at_once, tasks) : tasks;
}

static bool has_virtual_ip(const json_t *spec)
{
    return spec && !json_text_is(spec, "EndpointSpec.Mode", "dnsrr");
}

static bool uses_ingress(const json_t *spec)
{
    JSON_EACH (port, json_at(spec, PATH_PORTS))
        if (!json_text_is(port, "PublishMode", "host"))
            return true;
    return false;
}

static int64_t count_running(const Count *count, const json_t *service)
{
    json_auto_t *status = manager_service_status(count->manager, object_id(service));
    return json_int(status, "RunningTasks");
}

static void add_update(Usage *usage, const Change *change, int64_t tasks)
{
    const json_t *parallelism = json_at(change->spec, "UpdateConfig.Parallelism");
    int64_t at_once = parallelism ? capped(json_integer_value(parallelism)) : 1;
    usage->passing += at_once ? MIN(at_once, tasks) : tasks;
    if (tasks && json_text_is(change->spec, "UpdateConfig.Order", "start-first"))
        usage->surger = change;
}

static void add_service(const Count *count, const json_t *network, const json_t *service)
{
    if (!network_has_swarm_addresses(json_at(network, "Spec")) &&
        !network_is_unallocated(json_at(network, "Spec")))
        return;
    Usage *usage = g_hash_table_lookup(count->by_id, object_id(network));
    if (!usage) {
        usage = g_memdup2(&(Usage){network, g_ptr_array_new()}, sizeof *usage);
        g_hash_table_insert(count->by_id, (char *)object_id(network), usage);
        g_ptr_array_add(count->usages, usage);
    }
    g_ptr_array_add(usage->services, (json_t *)service);

    const json_t *spec = json_at(service, "Spec");
    const Change *change = g_hash_table_lookup(count->changes[KIND_SERVICE], object_name(service));
    int64_t tasks = tasks_at_once(count, spec);
    bool ends =
        service_is_job(spec) || json_text_is(spec, "TaskTemplate.RestartPolicy.Condition", "none");
    usage->virtual_ips += has_virtual_ip(spec);
    if (!change) {
        usage->lasting += service_runs_once(spec) ? count_running(count, service) : tasks;
        return;
    }
    *(ends ? &usage->passing : &usage->lasting) += tasks;
    usage->runs_job |= ends && tasks;

    const json_t *old = change->action == ACTION_UPDATE ? json_at(change->live, "Spec") : NULL;
    bool was_on = network == count->ingress ? uses_ingress(old)
                                            : service_uses(old, KIND_NETWORK, object_name(network));
    bool restarts = differences_effect(change->differences) >= EFFECT_ENDPOINT ||
                    json_int(spec, PATH_FORCE_UPDATE) != json_int(old, PATH_FORCE_UPDATE);
    if ((was_on ? tasks_at_once(count, old) + has_virtual_ip(old) : 0) <
            tasks + has_virtual_ip(spec) ||
        (ends && restarts))
        usage->grower = change;
    if (was_on && restarts && !ends)
        add_update(usage, change, MIN(tasks, tasks_at_once(count, old)));
}

/* Without the network and broadcast addresses, and the gateway. */
static int64_t pool_size(const json_t *pool)
{
    Prefix subnet, range, gateway;
    if (!prefix_parse(json_text(pool, "Subnet"), &subnet))
        return 0;
    if (!prefix_parse(json_text(pool, "IPRange"), &range) || !prefix_contains(&subnet, &range))
        range = subnet;
    Prefix first = prefix_first(&subnet), last = prefix_last(&subnet);
    int64_t size = INT64_C(1) << MIN(range.width - range.length, AMPLE_BITS);
    size -= prefix_contains(&range, &first);
    size -= subnet.width == IPV4_BITS && prefix_contains(&range, &last);
    size -= !ip_parse(json_text(pool, "Gateway"), &gateway) || prefix_contains(&range, &gateway);
    return MAX(size, 0);
}

typedef struct {
    int64_t addresses;
    bool is_certain;
    char *text; /* the subnets */
} Capacity;

/* The swarm's size for new subnets is in no list, but its ingress network was made with it. */
static Capacity default_capacity(const Count *count)
{
    const json_t *pool = json_array_get(json_at(count->ingress, "Spec." PATH_POOLS), 0);
    bool is_usual = g_str_has_suffix(json_text(pool, "Subnet"), "/24");
    return (Capacity){(1 << (IPV4_BITS - USUAL_SUBNET_LENGTH)) - 3, is_usual,
                      g_strdup("the /24 that Swarm chooses by default")};
}

static Capacity capacity_of(const Count *count, const json_t *network)
{
    const json_t *pools = json_at(network, "Spec." PATH_POOLS);
    if (json_is_blank(pools))
        return default_capacity(count);
    int64_t addresses = 0;
    json_auto_t *names = json_array();
    JSON_EACH (pool, pools) {
        addresses += pool_size(pool);
        json_array_append(names, json_at(pool, *json_text(pool, "IPRange") ? "IPRange" : "Subnet"));
    }
    return (Capacity){addresses, true, json_join(names, " and ")};
}

/* Swarm spreads each service's tasks, but those of two services may share their nodes. */
static int64_t fewest_nodes(Count *count, const Usage *usage)
{
    if (!count->spans) {
        count->spans = json_object();
        json_auto_t *tasks = manager_select(count->manager, "tasks", NULL, NULL);
        JSON_EACH (task, tasks)
            if (json_text_is(task, "DesiredState", "running") && task_is_alive(task) &&
                *json_text(task, "NodeID"))
                json_object_set(json_ensure_object(count->spans, json_text(task, "ServiceID")),
                                json_text(task, "NodeID"), json_true());
    }
    size_t fewest = usage->lasting + usage->passing > 0;
    EACH (const json_t, service, usage->services)
        fewest = MAX(fewest, json_object_size(json_object_get(count->spans, object_id(service))));
    return (int64_t)fewest;
}

static void report(const Count *count, const Usage *usage, Severity severity, const char *message)
{
    const Plan *plan = count->plan;
    const char *name = object_name(usage->network);
    const Wanted *network = desired_find(plan->desired, KIND_NETWORK, name);
    const Change *service = usage->grower ?: usage->surger;
    if (network && !network->external && usage->grower)
        diagnose_as(plan->problems, severity, DIAGNOSIS(PROBLEM_WOULD_NOT_START),
                    desired_position(plan->desired, network, PATH_POOLS), name, "it %s", message);
    else
        diagnose_as(plan->problems, severity, DIAGNOSIS(PROBLEM_WOULD_NOT_START),
                    desired_position(plan->desired, service->wanted,
                                     usage->network == count->ingress ? PATH_PORTS : PATH_NETWORKS),
                    service->name, "the network %s %s", name, message);
}

static void judge(Count *count, const Usage *usage)
{
    const Plan *plan = count->plan;
    const char *name = object_name(usage->network);
    Capacity capacity = capacity_of(count, usage->network);
    g_autofree char *subnets = capacity.text;
    /* Every node is on the ingress network. */
    bool is_ingress = usage->network == count->ingress;
    int64_t all_nodes = (int64_t)json_array_size(plan->snapshot->nodes);
    int64_t containers = (int64_t)json_object_size(json_object_get(plan->snapshot->attached, name));
    int64_t fixed = usage->virtual_ips + usage->lasting + containers;
    int64_t most_nodes = is_ingress ? all_nodes : MIN(all_nodes, usage->lasting + usage->passing);
    if (fixed + usage->passing + most_nodes <= capacity.addresses)
        return;

    int64_t turn = usage->surger || usage->runs_job;
    int64_t nodes = is_ingress ? all_nodes : fewest_nodes(count, usage);
    bool fails = capacity.is_certain && fixed + turn + nodes > capacity.addresses;
    int64_t extra = fails ? turn : usage->passing;
    nodes = fails ? nodes : most_nodes;

    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text,
                    "has %" PRId64 " address%s to give in %s, and %s %" PRId64 ": %" PRId64
                    " for tasks, %" PRId64 " for services' virtual IPs, %" PRId64 " for nodes",
                    capacity.addresses, capacity.addresses == 1 ? "" : "es", subnets,
                    fails ? "needs" : "may need", fixed + extra + nodes,
                    usage->lasting + containers, usage->virtual_ips, nodes);
    if (extra)
        g_string_append_printf(text, ", and %" PRId64 " while %s", extra,
                               usage->surger ? "a start-first update runs" : "jobs or updates run");
    g_string_append_printf(text, "\n%s wait for an address; %s",
                           fails ? "tasks would" : "tasks may",
                           is_ingress ? "publish in host mode, or make a larger ingress network"
                                      : "use a larger subnet, or more networks");
    const Change *change = g_hash_table_lookup(count->changes[KIND_NETWORK], name);
    report(count, usage,
           !fails                   ? SEVERITY_WARNING
           : change && change->spec ? allocation_severity(plan, change)
                                    : placement_severity(plan),
           text->str);
}

static void add_services(Count *count)
{
    JSON_EACH_MEMBER (name, network, count->plan->snapshot->objects[KIND_NETWORK])
        if (json_flag(network, "Spec.Ingress"))
            count->ingress = manager_find(count->manager, KIND_NETWORK, object_id(network), NULL);
    json_auto_t *services = manager_select(count->manager, "services", NULL, NULL);
    JSON_EACH (service, services) {
        JSON_EACH (attachment, json_at(service, "Spec." PATH_NETWORKS))
            add_service(
                count,
                manager_find(count->manager, KIND_NETWORK, json_text(attachment, "Target"), NULL),
                service);
        if (uses_ingress(json_at(service, "Spec")))
            add_service(count, count->ingress, service);
    }
}

void allocation_check_addresses(Plan *plan, const Manager *manager)
{
    g_autoptr(GHashTable) services = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) networks = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) usages = g_ptr_array_new_with_free_func(usage_free);
    Count count = {
        plan, manager, {[KIND_NETWORK] = networks, [KIND_SERVICE] = services}, by_id, usages};
    EACH (Change, change, plan->changes)
        if (count.changes[change->kind] && change->spec)
            g_hash_table_insert(count.changes[change->kind], change->name, change);
    if (g_hash_table_size(services))
        add_services(&count);

    EACH (const Usage, usage, usages) {
        if (!network_is_unallocated(json_at(usage->network, "Spec"))) {
            if (usage->grower || usage->surger)
                judge(&count, usage);
        } else if (usage->grower) {
            report(&count, usage, placement_severity(plan),
                   "was never allocated by the engine, so no task would start on it");
        }
    }
    json_decref(count.spans);
}
