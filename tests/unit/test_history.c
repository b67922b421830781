/* Long sequences of applies and rollbacks, with each plan's steps made on a snapshot. */
#include "support.h"

#include "base/bytes.h"
#include "base/each.h"
#include "swarm/plan/history/record.h"
#include "swarm/plan/history/restore.h"
#include "swarm/spec/service.h"

#define OWNED "'Labels': {'com.docker.stack.namespace': 's'}"

enum { MOST_RECORDS = 2 * RECORDS_KEPT + 2, MANY = 2 * RECORDS_KEPT + 5 };

typedef enum { SUCCEEDS, FAILS, IS_CUT_OFF, IS_ROLLED_BACK_BY_SWARM } End;

static void make_step(Snapshot *swarm, const Step *step, End end)
{
    json_t *objects = swarm->objects[step->kind];
    if (step->type == STEP_REMOVE) {
        json_object_del(objects, step_name(step));
    } else if (step->kind == KIND_SERVICE && end == IS_ROLLED_BACK_BY_SWARM) {
        json_t *service = json_deep_copy(step->live);
        json_put(service, "UpdateStatus.State", json_string("rollback_completed"));
        json_object_set_new(objects, step_name(step), service);
    } else if (step->spec && !(step->kind == KIND_SERVICE && end == IS_CUT_OFF)) {
        g_autofree char *data = step->data ? bytes_to_base64(step->data) : NULL;
        json_int_t version = ++swarm->time;
        json_t *object = json_pack("{sos{sI}so}", "ID",
                                   step->live ? json_string(object_id(step->live))
                                              : json_sprintf("id%" JSON_INTEGER_FORMAT, version),
                                   "Version", "Index", version, "Spec", json_deep_copy(step->spec));
        json_put(object, "Spec.Data", json_string(data));
        json_object_set_new(objects, step_name(step), object);
    }
}

/* Returns the number of the revision, or 0 if there was nothing to do. */
static int64_t carry_out(Snapshot *swarm, const Desired *desired, const char *cause, End end)
{
    g_autoptr(Plan) plan =
        plan_new(desired, snapshot_copy(swarm), &(PlanOptions){.prune = cause, .cause = cause});
    g_assert_cmpuint(plan->problems->errors, ==, 0);
    bool applied = end == SUCCEEDS || end == IS_ROLLED_BACK_BY_SWARM;
    EACH (const Step, step, plan->steps)
        if (applied || step->stage < plan->waits->len)
            make_step(swarm, step, end);

    g_autofree char *name = record_name("s", plan->revision);
    if (plan->revision && end != IS_CUT_OFF)
        spec_set_label(json_at(snapshot_find(swarm, KIND_CONFIG, name), "Spec"), LABEL_OUTCOME,
                       applied ? OUTCOME_APPLIED : OUTCOME_FAILED);
    g_autoptr(History) history = history_new(swarm, "s", NULL);
    g_assert_cmpuint(history->revisions->len, <=, MOST_RECORDS);
    return plan->revision;
}

/* The service "a" has a config that holds `a`, and "b" runs as the user `b`, or is left out. */
static Desired *release(int a, int b)
{
    Desired *desired = desired_new("s", NULL);
    char *content = g_strdup_printf("%d", a);
    desired_add(desired, KIND_CONFIG, parse_json("{'Name': 'c', " OWNED "}"), NOWHERE)->data =
        g_bytes_new_take(content, strlen(content));
    json_auto_t *containers = parse_json(
        "{'a': {'Image': 'i:1', 'Configs': [{'ConfigName': 'c', 'File': {'Name': 'c'}}]},"
        " 'b': {'Image': 'i:1', 'User': '%d'}}",
        b);
    JSON_EACH_MEMBER (name, container, containers) {
        json_t *spec =
            parse_json("{'Name': '%s', " OWNED ", 'Mode': {'Replicated': {'Replicas': 0}}}", name);
        json_put(spec, "TaskTemplate.ContainerSpec", json_incref(container));
        desired_add(desired, KIND_SERVICE, spec, NOWHERE);
    }
    desired_restrict(desired, b ? NULL : (char *[]){(char[]){"a"}, NULL}, NULL);
    return desired;
}

static int64_t apply(Snapshot *swarm, int a, int b, End end)
{
    g_autoptr(Desired) desired = release(a, b);
    return carry_out(swarm, desired, NULL, end);
}

static void roll_back(Snapshot *swarm, RestorePoint point, int64_t revision)
{
    g_autoptr(Diagnostics) warnings = diagnostics_new();
    g_autoptr(GError) error = NULL;
    g_autofree char *cause = NULL;
    g_autoptr(Desired) desired =
        restore_from_history(swarm, "s", &(Restore){point, revision}, &cause, warnings, &error);
    g_assert_no_error(error);
    carry_out(swarm, desired, cause, SUCCEEDS);
}

static void assert_runs(const Snapshot *swarm, int a, int b)
{
    const json_t *use = json_array_get(
        json_at(snapshot_find(swarm, KIND_SERVICE, "a"), "Spec." CONTAINER "Configs"), 0);
    const json_t *config = snapshot_find(swarm, KIND_CONFIG, json_text(use, "ConfigName"));
    g_autoptr(GBytes) data = bytes_from_base64(json_text(config, "Spec.Data"));
    g_autofree char *expected = g_strdup_printf("%d %d", a, b);
    assert_text(g_strdup_printf(
                    "%.*s %s", (int)g_bytes_get_size(data),
                    (const char *)g_bytes_get_data(data, NULL),
                    json_text(snapshot_find(swarm, KIND_SERVICE, "b"), "Spec." CONTAINER "User")),
                expected);
}

static Snapshot *after_good_releases(int count)
{
    Snapshot *swarm = snapshot_new(141);
    for (int i = 1; i <= count; i++)
        apply(swarm, i, i, SUCCEEDS);
    return swarm;
}

static void good_revisions_outlast_any_number_of_bad_ones(void)
{
    static const struct {
        End end;
        bool is_taken_back;
        RestorePoint point;
    } ways[] = {
        {FAILS},
        {IS_CUT_OFF},
        {IS_ROLLED_BACK_BY_SWARM},
        {FAILS, true, RESTORE_BEFORE},
        {FAILS, true, RESTORE_LAST_GOOD},
        {FAILS, true, RESTORE_REVISION},
    };
    ROWS (way, ways) {
        g_autoptr(Snapshot) swarm = after_good_releases(RECORDS_KEPT);
        for (int i = 0; i < MANY; i++) {
            int64_t bad = apply(swarm, 100 + i, 100, way->end);
            if (way->is_taken_back)
                roll_back(swarm, way->point, way->point == RESTORE_BEFORE ? bad : RECORDS_KEPT);
        }
        roll_back(swarm, RESTORE_LAST_GOOD, 0);
        int expected = RECORDS_KEPT - way->is_taken_back;
        assert_runs(swarm, expected, expected);
        roll_back(swarm, RESTORE_REVISION, 2);
        assert_runs(swarm, 2, 2);
    }
}

static void a_rollback_undoes_failures_whose_records_have_expired(void)
{
    g_autoptr(Snapshot) swarm = after_good_releases(2);
    apply(swarm, 100, 2, FAILS);
    apply(swarm, 100, 100, FAILS);
    for (int i = 1; i < MANY; i++) {
        int64_t bad = apply(swarm, 100 + i, 100, FAILS);
        if (i % 3)
            roll_back(swarm, RESTORE_BEFORE, bad);
    }
    apply(swarm, 3, 3, SUCCEEDS);
    for (int i = 1; i < MANY; i++)
        roll_back(swarm, RESTORE_BEFORE, apply(swarm, 200 + i, 200, FAILS));
    roll_back(swarm, RESTORE_LAST_GOOD, 0);
    assert_runs(swarm, 2, 2);
    roll_back(swarm, RESTORE_LAST_GOOD, 0);
    assert_runs(swarm, 3, 3);
}

static void atomic_cancels_only_its_own_failure(void)
{
    g_autoptr(Snapshot) swarm = after_good_releases(2);
    apply(swarm, 100, 2, FAILS);
    roll_back(swarm, RESTORE_BEFORE, apply(swarm, 101, 101, FAILS));
    roll_back(swarm, RESTORE_LAST_GOOD, 0);
    assert_runs(swarm, 2, 2);
    roll_back(swarm, RESTORE_LAST_GOOD, 0);
    assert_runs(swarm, 1, 1);
}

static void good_releases_leave_only_the_newest_records_and_versions(void)
{
    g_autoptr(Snapshot) swarm = after_good_releases(2);
    for (int i = 0; i < MANY; i++)
        apply(swarm, 100 + i, 100, FAILS);
    for (int i = 0; i < RECORDS_KEPT; i++)
        apply(swarm, 3 + i, 3, SUCCEEDS);
    /* The oldest record also needs the version that it found. */
    g_assert_cmpuint(json_object_size(swarm->objects[KIND_CONFIG]), ==, 2 * RECORDS_KEPT + 1);
}

static bool is_drifted(const Snapshot *swarm)
{
    g_autoptr(Desired) desired = release(1, 1);
    g_autoptr(Plan) plan = plan_new(desired, snapshot_copy(swarm), &(PlanOptions){0});
    bool drifted = false;
    EACH (const Change, change, plan->changes)
        EACH (const Difference, difference, change->differences)
            drifted |= difference->drifted;
    return drifted;
}

static void an_expired_write_is_not_taken_for_someone_elses(void)
{
    g_autoptr(Snapshot) swarm = after_good_releases(1);
    apply(swarm, 100, 100, FAILS);
    apply(swarm, 100, 101, FAILS);
    for (int i = 1; i < MANY; i++)
        apply(swarm, 100 + i, 0, FAILS);
    g_assert_false(is_drifted(swarm));
    json_put(snapshot_find(swarm, KIND_SERVICE, "b"), "Spec." CONTAINER "User", json_string("x"));
    g_assert_true(is_drifted(swarm));
}

static void a_lost_versions_name_goes_only_to_the_same_content(void)
{
    g_autoptr(Snapshot) swarm = after_good_releases(3);
    json_object_del(swarm->objects[KIND_CONFIG], "c");
    apply(swarm, 2, 2, SUCCEEDS);
    json_object_del(swarm->objects[KIND_CONFIG], "c.v3");
    apply(swarm, 4, 4, SUCCEEDS);
    g_assert_nonnull(snapshot_find(swarm, KIND_CONFIG, "c.v4"));
    apply(swarm, 1, 1, SUCCEEDS);
    apply(swarm, 3, 3, SUCCEEDS);
    for (int i = 1; i <= 3; i++) {
        roll_back(swarm, RESTORE_REVISION, i);
        assert_runs(swarm, i, i);
    }
}

/* Applies a release in which "b" is a job. Returns how often that is written. */
static guint apply_job(Snapshot *swarm, const char *user, char *const *skip_jobs, int number)
{
    g_autoptr(Desired) desired = release(number, 1);
    json_t *job = desired_find(desired, KIND_SERVICE, "b")->spec;
    json_put(job, "Mode", parse_json("{'ReplicatedJob': {}}"));
    json_put(job, CONTAINER "User", json_string(user));
    g_autoptr(Plan) plan =
        plan_new(desired, snapshot_copy(swarm), &(PlanOptions){.skip_jobs = skip_jobs});
    guint writes = 0;
    EACH (const Step, step, plan->steps) {
        writes += step->kind == KIND_SERVICE && g_str_equal(step_name(step), "b");
        make_step(swarm, step, SUCCEEDS);
    }
    return writes;
}

static void a_skip_outlasts_its_record(void)
{
    g_autoptr(Snapshot) swarm = snapshot_new(141);
    g_assert_cmpuint(apply_job(swarm, "new", NULL, 0), ==, 1);
    g_assert_cmpuint(apply_job(swarm, "old", (char *[]){(char[]){"b"}, NULL}, 0), ==, 0);
    for (int i = 1; i < MANY; i++)
        g_assert_cmpuint(apply_job(swarm, "old", NULL, i), ==, 0);
    g_assert_null(snapshot_find(swarm, KIND_CONFIG, "berth.s.r2"));
    g_assert_cmpuint(apply_job(swarm, "newer", NULL, 0), ==, 1);
    g_assert_cmpuint(apply_job(swarm, "old", NULL, 0), ==, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(good_revisions_outlast_any_number_of_bad_ones);
    ADD_TEST(a_rollback_undoes_failures_whose_records_have_expired);
    ADD_TEST(atomic_cancels_only_its_own_failure);
    ADD_TEST(good_releases_leave_only_the_newest_records_and_versions);
    ADD_TEST(an_expired_write_is_not_taken_for_someone_elses);
    ADD_TEST(a_lost_versions_name_goes_only_to_the_same_content);
    ADD_TEST(a_skip_outlasts_its_record);
    return g_test_run();
}
