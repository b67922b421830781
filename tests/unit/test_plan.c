#include "support.h"

#include "base/bytes.h"
#include "base/each.h"
#include "swarm/plan/history/history.h"
#include "swarm/plan/history/record.h"

#define OWNED "'Labels': {'com.docker.stack.namespace': 's'}"

static json_t *service_with_port(const char *name, int port)
{
    return parse_json("{'Name': '%s', " OWNED ", 'Mode': {'Replicated': {'Replicas': 0}},"
                      " 'TaskTemplate': {'ContainerSpec': {'Image': 'a:1'}},"
                      " 'EndpointSpec': {'Ports': [{'TargetPort': 1, 'PublishedPort': %d}]}}",
                      name, port);
}

static void add_live(Snapshot *snapshot, Kind kind, json_t *spec)
{
    json_auto_t *list = json_pack("[{sOso}]", "ID", json_at(spec, "Name"), "Spec", spec);
    snapshot_add(snapshot, kind, list);
}

static bool comes_after(const Step *step, const Step *earlier)
{
    EACH (const Step, blocker, step->after)
        if (blocker == earlier || comes_after(blocker, earlier))
            return true;
    return false;
}

static int64_t port_of(const json_t *spec)
{
    return json_int(json_array_get(json_at(spec, "EndpointSpec.Ports"), 0), "PublishedPort");
}

static void services_that_pass_ports_round_wait_for_a_release(void)
{
    static const char *const names[] = {"a", "b", "c"};
    g_autoptr(Desired) desired = desired_new("s", NULL);
    Snapshot *snapshot = snapshot_new(141);
    for (int i = 0; i < 3; i++) {
        add_live(snapshot, KIND_SERVICE, service_with_port(names[i], 1 + i));
        desired_add(desired, KIND_SERVICE, service_with_port(names[i], 1 + (i + 1) % 3), NOWHERE);
    }
    g_autoptr(Plan) plan = plan_new(desired, snapshot, &(PlanOptions){0});
    assert_diagnosed(plan->problems, "");

    unsigned updates = 0;
    EACH (const Step, claim, plan->steps) {
        updates += claim->type == STEP_UPDATE;
        bool released = !port_of(claim->spec);
        EACH (const Step, release, plan->steps)
            released |= port_of(json_at(release->live, "Spec")) == port_of(claim->spec) &&
                        comes_after(claim, release);
        g_assert_true(released);
    }
    g_assert_cmpuint(updates, ==, 4);
}

static void store(Snapshot *snapshot, const json_t *record)
{
    g_autoptr(GPtrArray) parts = record_pack(record, 1);
    EACH (const RecordPart, part, parts) {
        g_autofree char *data = bytes_to_base64(part->data);
        json_put(part->spec, "Data", json_string(data));
        add_live(snapshot, KIND_CONFIG, json_incref(part->spec));
    }
}

static bool reads_back(const Snapshot *snapshot, Diagnostics *problems)
{
    History *history = history_new(snapshot, "s", problems);
    json_auto_t *uses = json_object();
    bool readable = history_note_listed(history, "secrets", uses);
    history_free(history);
    return readable && json_object_get(uses, "needed");
}

static void a_large_record_is_split_and_a_missing_part_is_noticed(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) noise = g_string_new(NULL);
    while (noise->len < 3000000)
        g_string_append_printf(noise, "%08x", g_rand_int(random));
    json_auto_t *record =
        parse_json("{'format': 1, 'stack': 's', 'secrets': ['needed'], 'wanted': {'noise': '%s'}}",
                   noise->str);

    g_autoptr(Snapshot) snapshot = snapshot_new(141);
    g_autoptr(Diagnostics) problems = diagnostics_new();
    store(snapshot, record);
    json_auto_t *names = json_sorted_keys(snapshot->objects[KIND_CONFIG]);
    assert_json(names, "['berth.s.r1', 'berth.s.r1.2']");
    g_assert_true(reads_back(snapshot, problems));
    assert_diagnosed(problems, "");

    json_object_del(snapshot->objects[KIND_CONFIG], "berth.s.r1.2");
    g_assert_false(reads_back(snapshot, problems));
    assert_diagnosed(problems, "warning: the record of revision 1 is damaged");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(services_that_pass_ports_round_wait_for_a_release);
    ADD_TEST(a_large_record_is_split_and_a_missing_part_is_noticed);
    return g_test_run();
}
