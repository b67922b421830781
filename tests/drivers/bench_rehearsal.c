/*
 * How long a rehearsal takes on 1,000 nodes, from loading the cluster to the last finding.
 *
 * Every service reserves CPUs and memory and has a constraint of its own, a platform list and a
 * spread preference. The stack is rehearsed once as new, and once as an update of all its running
 * tasks.
 */
#include "swarm/plan/rehearsal/rehearsal.h"

#include "base/units.h"
#include "swarm/spec/service.h"

#include <stdio.h>

enum { NODES = 1000, SERVICES = 100, TASKS = 10000, GROWTH = 10, RUNS = 5 };

#define TIME_LIMIT (500 * MILLISECOND)
#define GROWTH_LIMIT 15.0

static json_t *make_node(int number)
{
    return json_pack("{sos{ss}s{sss{so}}s{sos{ssss}s{sIsI}}}", "ID", json_sprintf("n%d", number),
                     "Status", "State", "ready", "Spec", "Availability", "active", "Labels", "zone",
                     json_sprintf("z%d", number % 10), "Description", "Hostname",
                     json_sprintf("node%d", number), "Platform", "OS", "linux", "Architecture",
                     number % 3 ? "x86_64" : "aarch64", "Resources", "NanoCPUs",
                     (json_int_t)(64 * NANO_CPUS), "MemoryBytes", (json_int_t)(65536 * MIB));
}

static json_t *make_spec(int number, int replicas, const char *image)
{
    json_t *spec = json_pack("{so}", "Name", json_sprintf("bench_%d", number));
    spec_set_label(spec, LABEL_STACK, "bench");
    json_put(spec, "Mode.Replicated.Replicas", json_integer(replicas));
    json_put(spec, PATH_IMAGE, json_string(image));
    json_put(spec, PATH_CONSTRAINTS,
             json_pack("[o]", json_sprintf("node.hostname!=node%d", number)));
    json_put(spec, "TaskTemplate.Placement.Preferences",
             json_pack("[{s{ss}}]", "Spread", "SpreadDescriptor", "node.labels.zone"));
    json_put(spec, "TaskTemplate.Resources.Reservations",
             json_pack("{sIsI}", "NanoCPUs", (json_int_t)(NANO_CPUS / 10), "MemoryBytes",
                       (json_int_t)(64 * MIB)));
    return spec;
}

static void add_running(Snapshot *snapshot, int number, int replicas)
{
    json_t *spec = make_spec(number, replicas, "app:1");
    json_auto_t *services = json_pack("[{sOso}]", "ID", json_at(spec, "Name"), "Spec", spec);
    snapshot_add(snapshot, KIND_SERVICE, services);
    json_auto_t *tasks = json_array();
    for (int slot = 1; slot <= replicas; slot++)
        json_array_append_new(
            tasks, json_pack("{sosOsisosos{ss}ss}", "ID", json_sprintf("t%d.%d", number, slot),
                             "ServiceID", json_at(spec, "Name"), "Slot", slot, "NodeID",
                             json_sprintf("n%d", (number * replicas + slot) % NODES), "Spec",
                             json_deep_copy(json_at(spec, "TaskTemplate")), "Status", "State",
                             "running", "DesiredState", "running"));
    snapshot_add_tasks(snapshot, tasks);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* The median, in nanoseconds. */
static int64_t measure(int tasks, bool running)
{
    g_autoptr(Desired) desired = desired_new("bench", NULL);
    Snapshot *snapshot = snapshot_new(141);
    json_object_set_new(snapshot->images, "app:2",
                        json_pack("{s[ss]}", "Platforms", "linux/amd64", "linux/arm64"));
    for (int i = 0; i < NODES; i++)
        json_array_append_new(snapshot->nodes, make_node(i));
    for (int i = 0; i < SERVICES; i++) {
        desired_add(desired, KIND_SERVICE, make_spec(i, tasks / SERVICES, "app:2"), NOWHERE);
        if (running)
            add_running(snapshot, i, tasks / SERVICES);
    }
    g_autoptr(Plan) plan = plan_new(desired, snapshot, &(PlanOptions){0});

    int64_t times[RUNS];
    for (int run = 0; run < RUNS; run++) {
        int64_t start = clock_now();
        plan_rehearse(plan, NULL);
        times[run] = clock_now() - start;
        if (plan->problems->items->len || plan->changes->len != SERVICES || !plan->steps->len)
            g_error("the benchmark's plan is not a clean one");
    }
    qsort(times, RUNS, sizeof *times, compare_times);
    return times[RUNS / 2];
}

int main(void)
{
    bool met = true;
    for (int running = 0; running <= 1; running++) {
        int64_t small = measure(TASKS, running), large = measure(GROWTH * TASKS, running);
        double growth = (double)large / (double)small;
        printf("%-7s %d tasks: %4d ms   %d tasks: %5d ms   %.1f times\n",
               running ? "update" : "create", TASKS, (int)(small / MILLISECOND), GROWTH * TASKS,
               (int)(large / MILLISECOND), growth);
        met &= small < TIME_LIMIT && growth <= GROWTH_LIMIT;
    }
    return met ? 0 : 1;
}
