/* The manager's control API. tests/blackbox/test_differential.py holds it against an engine. */
#include "swarm.h"

#include "swarm/spec/go_template.h"

#define assert_status(actual, expected) g_assert_cmpint(actual, ==, expected)

static void assert_refused(const Swarm *swarm, int actual, int status, const char *part)
{
    assert_status(actual, status);
    if (!strstr(swarm->refusal.message, part))
        g_assert_cmpstr(swarm->refusal.message, ==, part);
}

typedef struct {
    const char *behaviour;
    const char *fine, *faulty; /* settings of a new service */
    const char *message;
    int status; /* 0 for 400 */
} Rule;

#define SECRET(target) "{'SecretID': 'id2', 'SecretName': 'key', 'File': {'Name': '" target "'}}"
#define CONFIG(target) "{'ConfigID': 'id3', 'ConfigName': 'site', " target "}"
#define PORT(number, mode) "{'PublishedPort': " #number ", 'PublishMode': '" mode "'}"
#define CREDENTIALS "'C.Privileges.CredentialSpec': {'Config': 'id3'}, "
#define PLUGIN "'T.Runtime': 'plugin', 'T.PluginSpec': "
#define GENERIC "'T.Resources.Reservations.GenericResources': "

/* clang-format off */
static const Rule rules[] = {
    {"a_name_is_a_dns_label", "'Name': 'a-_b'", "'Name': 'a.b'", "may hold only"},
    {"a_value_has_its_type", "'C.Args': ['1']", "'C.Args': [1]", "Args must be a list of texts"},
    {"a_choice_is_one_of_its_own", "'UpdateConfig.Order': ''", "'UpdateConfig.Order': 'first'", "stop-first or start-first"},
    {"a_limit_is_a_thousandth_of_a_cpu_or_more", "'T.Resources.Limits.NanoCPUs': 1000000", "'T.Resources.Limits.NanoCPUs': 999999", "at least 0.001"},
    {"a_reservation_is_4_mib_or_more", "'T.Resources.Reservations.MemoryBytes': 4194304", "'T.Resources.Reservations.MemoryBytes': 512", "at least 4M"},
    {"generic_resources_are_reserved_by_number", GENERIC "[{'DiscreteResourceSpec': {'Kind': 'gpu', 'Value': 1}}]", GENERIC "[{'NamedResourceSpec': {'Kind': 'gpu', 'Value': 'a'}}]", "by name"},
    {"a_restart_delay_is_not_negative", "'T.RestartPolicy.Delay': 0", "'T.RestartPolicy.Delay': -1", "restart_policy.delay"},
    {"a_restart_window_is_not_negative", "'T.RestartPolicy.Window': 0", "'T.RestartPolicy.Window': -1", "restart_policy.window"},
    {"a_constraint_parses", "'T.Placement.Constraints': ['no.key==a']", "'T.Placement.Constraints': ['node.role=a']", "needs \"==\"", 500},
    {"only_an_update_config_is_checked", "'RollbackConfig.Delay': -1", "'UpdateConfig.Delay': -1", "update_config.delay"},
    {"a_failure_ratio_is_from_0_to_1", "'UpdateConfig.MaxFailureRatio': 1", "'UpdateConfig.MaxFailureRatio': 1.5", "from 0 to 1"},
    {"templates_are_tried", "'C.Env': ['A={{.Node.ID}}']", "'C.Env': ['A={{.Node.Name}}']", "variable A as a template"},
    {"a_service_has_an_image", "", "'C.Image': ''", "needs an image"},
    {"an_image_reference_parses", "'C.Image': 'h:1/a/b:c'", "'C.Image': 'App'", "lower case"},
    {"mounts_differ_in_their_expanded_targets", "'C.Mounts': [{'Target': '/2'}, {'Target': '/{{.Task.Slot}}'}]", "'C.Mounts': [{'Target': '/1'}, {'Target': '/{{.Task.Slot}}'}]", "two mounts"},
    {"a_health_interval_is_1_ms_or_more", "'C.Healthcheck.StartInterval': 1000000", "'C.Healthcheck.StartInterval': 999999", "at least 1ms"},
    {"health_retries_are_not_negative", "'C.Healthcheck.Retries': 0", "'C.Healthcheck.Retries': -1", "healthcheck.retries"},
    {"a_task_has_a_runtime", "'T.Runtime': 'container'", "'TaskTemplate': {}", "needs a ContainerSpec"},
    {"a_generic_runtime_has_a_real_name", PLUGIN "{'remote': 'a'}", "'T.Runtime': 'vm'", "too short"},
    {"a_generic_runtime_has_no_reserved_name", PLUGIN "{'remote': 'a'}", "'T.Runtime': 'attachment'", "reserved"},
    {"a_generic_runtime_has_a_payload", PLUGIN "{'remote': 'a'}", PLUGIN "{}", "is empty"},
    {"dnsrr_takes_no_ingress_port", "'EndpointSpec': {'Mode': 'dnsrr', 'Ports': [" PORT(1, "host") "]}", "'EndpointSpec': {'Mode': 'dnsrr', 'Ports': [{}]}", "dnsrr has none"},
    {"a_port_is_published_once", "'EndpointSpec.Ports': [{}, {}]", "'EndpointSpec.Ports': [" PORT(1, "host") ", " PORT(1, "") "]", "1/tcp is published twice"},
    {"secrets_differ_in_their_targets", "'C.Secrets': [" SECRET("a") ", " SECRET("b") "]", "'C.Secrets': [" SECRET("a") ", " SECRET("a") "]", "both have the target a"},
    {"a_secret_has_a_target", "'C.Secrets': [" SECRET("a") "]", "'C.Secrets': [" SECRET("") "]", "needs a target"},
    {"a_secret_exists_under_its_name", "'C.Secrets': [" SECRET("a") "]", "'C.Secrets': [{'SecretID': 'id2', 'SecretName': 'b', 'File': {'Name': 'a'}}]", "no secret with"},
    {"a_config_has_one_target", "'C.Configs': [" CONFIG("'Runtime': {}") "]", "'C.Configs': [" CONFIG("'Runtime': {}, 'File': {}") "]", "either a file or"},
    {"a_config_exists", "'C.Configs': [" CONFIG("'Runtime': {}") "]", "'C.Configs': [{'ConfigID': 'a', 'ConfigName': 'site', 'Runtime': {}}]", "no config with"},
    {"a_credential_config_has_a_runtime_target", CREDENTIALS "'C.Configs': [" CONFIG("'Runtime': {}") "]", CREDENTIALS "'C.Configs': [" CONFIG("'File': {'Name': 'a'}") "]", "with a runtime target"},
    {"a_service_does_not_join_the_ingress_network", "'T.Networks': [{'Target': 'net'}]", "'T.Networks': [{'Target': 'ingress'}]", "cannot join"},
    {"a_network_exists", "'T.Networks': [{'Target': 'id4'}]", "'T.Networks': [{'Target': 'other'}]", "no network other", 500},
    {"a_service_has_one_mode", "'Mode.GlobalJob': {}", "'Mode': {'Global': {}, 'GlobalJob': {}}", "only one mode"},
    {"replicas_are_not_negative", "'Mode.Replicated.Replicas': 0", "'Mode.Replicated.Replicas': -1", "from 0 up"},
    {"a_replicated_job_has_no_update_config", "'Mode.ReplicatedJob': {}", "'Mode.ReplicatedJob': {}, 'UpdateConfig': {}", "remove its update_config"},
    {"a_global_job_has_no_update_config", "'Mode.Global': {}, 'UpdateConfig': {}", "'Mode.GlobalJob': {}, 'UpdateConfig': {}", "remove its update_config"},
};
/* clang-format on */

static void check_rule(const void *data)
{
    const Rule *rule = data;
    g_autoptr(Swarm) swarm = swarm_new((ManagerHooks){145, .experimental = true}, 0);
    swarm_create(swarm, KIND_SECRET, "key", "");
    swarm_create(swarm, KIND_CONFIG, "site", "");
    swarm_create(swarm, KIND_NETWORK, "net", "");
    assert_refused(swarm, swarm_create(swarm, KIND_SERVICE, "web", rule->faulty),
                   rule->status ?: 400, rule->message);
    assert_status(swarm_create(swarm, KIND_SERVICE, "web", rule->fine), 200);
}

static void creating_stores_the_engines_form_under_a_unique_name(void)
{
    g_autoptr(Swarm) swarm = swarm_new((ManagerHooks){141}, 0);
    swarm_create(swarm, KIND_SERVICE, "web",
                 "'C.Env': [], 'C.Healthcheck.StartInterval': 1, 'New': 1");
    assert_json(json_at(swarm_find(swarm, KIND_SERVICE, "web"), "Spec"),
                "{'Name': 'web', 'Labels': {}, 'Mode': {'Replicated': {'Replicas': 1}},"
                " 'TaskTemplate': {'ForceUpdate': 0, 'Runtime': 'container', 'ContainerSpec':"
                " {'Image': 'app', 'Isolation': 'default', 'Healthcheck': {}}}}");
    assert_refused(swarm, swarm_create(swarm, KIND_SERVICE, "WEB", ""), 409, "web exists");
    assert_status(swarm_create(swarm, KIND_SERVICE, "", ""), 200);
    assert_refused(swarm, swarm_create(swarm, KIND_SERVICE, "p", PLUGIN "{}"), 500,
                   "--experimental");
}

static void members_of_a_later_engine_are_kept(void)
{
    g_autoptr(Swarm) swarm = swarm_new((ManagerHooks){160}, 0);
    swarm_create(swarm, KIND_SERVICE, "web", "'T.New': 1");
    g_assert_cmpint(json_int(swarm_find(swarm, KIND_SERVICE, "web"), "Spec.TaskTemplate.New"), ==,
                    1);
}

static void a_members_name_may_be_in_any_case(void)
{
    g_autoptr(Swarm) swarm = swarm_new(INSTANT, 0);
    swarm_create(swarm, KIND_SERVICE, "web", "'mode.replicated.REPLICAS': 0");
    assert_json(json_at(swarm_find(swarm, KIND_SERVICE, "web"), "Spec.Mode"),
                "{'Replicated': {'Replicas': 0}}");
}

static void getting_inserts_defaults_only_into_the_copy(void)
{
    g_autoptr(Swarm) swarm = swarm_new(INSTANT, 0);
    swarm_create(swarm, KIND_SERVICE, "web", "");
    json_auto_t *full = manager_get(swarm->manager, KIND_SERVICE, "web", true, NULL);
    json_auto_t *plain = manager_get(swarm->manager, KIND_SERVICE, "id2", false, NULL);
    assert_json(json_at(full, "Spec.UpdateConfig.Monitor"), "5000000000");
    assert_json(json_at(plain, "Spec.UpdateConfig"), "null");
    g_assert_null(manager_get(swarm->manager, KIND_SERVICE, "other", false, &swarm->refusal));
    assert_status(swarm->refusal.status, 404);
}

static void updating_needs_the_version_and_keeps_the_previous_spec(void)
{
    g_autoptr(Swarm) swarm = swarm_new(INSTANT, 0);
    swarm_create(swarm, KIND_SERVICE, "web", "");
    const json_t *service = swarm_find(swarm, KIND_SERVICE, "web");
    const Update first = {"web", object_version(service), json_at(service, "Spec")};
    swarm_update(swarm, KIND_SERVICE, "web", "'Labels.a': '1'");
    assert_json(json_at(service, "PreviousSpec.Labels"), "{}");
    g_assert_false(manager_update(swarm->manager, KIND_SERVICE, &first, &swarm->refusal));
    assert_refused(swarm, (int)swarm->refusal.status, 500, "out of sequence");
}

static void updating_refuses_a_rename_a_mode_and_legacy_networks(void)
{
    g_autoptr(Swarm) swarm = swarm_new(INSTANT, 0);
    swarm_create(swarm, KIND_NETWORK, "net", "");
    swarm_create(swarm, KIND_SERVICE, "web", "'Networks': [{'Target': 'net'}]");
    assert_refused(swarm, swarm_update(swarm, KIND_SERVICE, "web", "'Name': 'b'"), 501, "renamed");
    assert_refused(swarm, swarm_update(swarm, KIND_SERVICE, "web", "'Mode': {'Global': {}}"), 501,
                   "from replicated to global");
    assert_refused(swarm, swarm_update(swarm, KIND_SERVICE, "web", "'Networks': []"), 501,
                   "move them");
    assert_status(swarm_update(swarm, KIND_SERVICE, "web",
                               "'Networks': [], 'T.Networks': [{'Target': 'net'}]"),
                  200);
}

static void rolling_back_swaps_the_two_specs(void)
{
    g_autoptr(Swarm) swarm = swarm_new(INSTANT, 1);
    swarm_create(swarm, KIND_SERVICE, "web", "");
    assert_refused(swarm, swarm_roll_back(swarm, "web"), 400, "no previous spec");
    swarm_update(swarm, KIND_SERVICE, "web", "'C.User': 'new'");
    assert_status(swarm_roll_back(swarm, "web"), 200);
    const json_t *service = swarm_find(swarm, KIND_SERVICE, "web");
    assert_json(json_at(service, "Spec.TaskTemplate.ContainerSpec.User"), "null");
    assert_json(json_at(service, "PreviousSpec.TaskTemplate.ContainerSpec.User"), "'new'");
    assert_json(json_at(service, "UpdateStatus.State"), "'rollback_completed'");
}

static void removing_frees_the_name_and_what_the_service_used(void)
{
    g_autoptr(Swarm) swarm = swarm_new(INSTANT, 1);
    swarm_create(swarm, KIND_SECRET, "key", "");
    swarm_create(swarm, KIND_NETWORK, "net", "");
    swarm_create(swarm, KIND_SERVICE, "web",
                 "'C.Secrets': [" SECRET("a") "], 'T.Networks': [{'Target': 'net'}]");
    assert_refused(swarm, swarm_remove(swarm, KIND_SECRET, "key"), 400,
                   "in use by the service web");
    assert_refused(swarm, swarm_remove(swarm, KIND_NETWORK, "net"), 400,
                   "in use by the service web");
    assert_status(swarm_remove(swarm, KIND_SERVICE, "web"), 200);
    assert_status(swarm_remove(swarm, KIND_SERVICE, "web"), 404);
    assert_status(swarm_remove(swarm, KIND_SECRET, "key"), 200);
    assert_status(swarm_remove(swarm, KIND_NETWORK, "net"), 200);
    json_auto_t *tasks = manager_list(swarm->manager, "tasks", NULL, NULL);
    assert_json(tasks, "[]");
}

static void ports_conflict_unless_both_are_on_hosts(void)
{
    g_autoptr(Swarm) swarm = swarm_new(INSTANT, 0);
    swarm_create(swarm, KIND_SERVICE, "a",
                 "'EndpointSpec.Ports': [" PORT(1, "host") ", " PORT(2, "") ", {}]");
    static const char *const taken[] = {PORT(1, ""), PORT(2, ""), PORT(2, "host"), PORT(30000, "")};
    ROWS (port, taken) {
        g_autofree char *settings = g_strdup_printf("'EndpointSpec.Ports': [%s]", *port);
        assert_refused(swarm, swarm_create(swarm, KIND_SERVICE, "b", settings), 400,
                       "published by a");
    }
    assert_status(
        swarm_create(swarm, KIND_SERVICE, "b", "'EndpointSpec.Ports': [" PORT(1, "host") ", {}]"),
        200);
    assert_status(swarm_update(swarm, KIND_SERVICE, "b", "'EndpointSpec.Ports': [{}]"), 200);
    assert_json(json_at(swarm_find(swarm, KIND_SERVICE, "b"), "Endpoint.Ports"),
                "[{'Protocol': 'tcp', 'PublishMode': 'ingress', 'PublishedPort': 30001}]");

    swarm_create(swarm, KIND_SERVICE, "c", "'EndpointSpec.Ports': [" PORT(3, "") "]");
    assert_status(swarm_update(swarm, KIND_SERVICE, "c", "'EndpointSpec.Ports': [{}]"), 200);
    assert_json(json_at(swarm_find(swarm, KIND_SERVICE, "c"), "Endpoint.Ports"),
                "[{'Protocol': 'tcp', 'PublishMode': 'ingress', 'PublishedPort': 3}]");
}

static void a_secrets_data_is_never_shown_or_changed(void)
{
    g_autoptr(Swarm) swarm = swarm_new(INSTANT, 0);
    assert_refused(swarm, swarm_create(swarm, KIND_SECRET, "key", "'Data': ''"), 400,
                   "from 1 to 511999");
    swarm_create(swarm, KIND_SECRET, "key", "");
    assert_refused(swarm, swarm_update(swarm, KIND_SECRET, "key", "'Data': 'Yg=='"), 400,
                   "only updates to Labels");
    assert_status(swarm_update(swarm, KIND_SECRET, "key", "'Labels.a': '1'"), 200);
    json_auto_t *secrets = manager_list(swarm->manager, "secrets", NULL, NULL);
    assert_json(json_at(json_array_get(secrets, 0), "Spec"),
                "{'Name': 'key', 'Labels': {'a': '1'}}");
}

static void listing_takes_any_value_of_every_filter(void)
{
    static const struct {
        const char *filters, *names;
    } cases[] = {
        {"", "web web2 db"},
        {"'name': ['we']", "web web2"},
        {"'names': ['web', 'db']", "web db"},
        {"'id': ['id4']", "web2"},
        {"'label': ['a']", "web db"},
        {"'label': ['a=2', 'b']", "db"},
        {"'mode': ['global'], 'name': ['w']", "web2"},
        {"'runtime': ['plugin']", ""},
    };
    g_autoptr(Swarm) swarm = swarm_new(INSTANT, 0);
    swarm_create(swarm, KIND_SERVICE, "web", "'Labels.a': '1'");
    swarm_create(swarm, KIND_SERVICE, "web2", "'Mode.Global': {}");
    swarm_create(swarm, KIND_SERVICE, "db", "'Labels': {'a': '2', 'b': ''}");
    ROWS (row, cases) {
        json_auto_t *filters = parse_json("{%s}", row->filters);
        json_auto_t *list = manager_list(swarm->manager, "services", filters, NULL);
        json_auto_t *names = json_array();
        JSON_EACH (service, list)
            json_array_append(names, json_at(service, "Spec.Name"));
        assert_text(json_join(names, " "), row->names);
    }
}

static void assert_counts(const Swarm *swarm, const char *name, int running, int desired,
                          int completed)
{
    json_auto_t *status =
        manager_service_status(swarm->manager, object_id(swarm_find(swarm, KIND_SERVICE, name)));
    g_autofree char *expected =
        g_strdup_printf("{'RunningTasks': %d, 'DesiredTasks': %d, 'CompletedTasks': %d}", running,
                        desired, completed);
    assert_json(status, expected);
}

static void statuses_count_by_mode_and_a_job_by_its_iteration(void)
{
    g_autoptr(Swarm) swarm = swarm_new(PATIENT, 2);
    swarm_create(swarm, KIND_SERVICE, "web", "'Mode.Replicated.Replicas': 3");
    swarm_create(swarm, KIND_SERVICE, "all", "'Mode.Global': {}");
    swarm_create(swarm, KIND_SERVICE, "job", "'Mode.GlobalJob': {}");
    swarm_report(swarm, "web", 0, "running");
    swarm_report(swarm, "job", 0, "complete");
    assert_counts(swarm, "web", 1, 3, 0);
    assert_counts(swarm, "all", 0, 2, 0);
    assert_counts(swarm, "job", 0, 1, 1);
    assert_counts(swarm, "absent", 0, 0, 0);
    swarm_report(swarm, "job", 1, "complete");
    swarm_update(swarm, KIND_SERVICE, "job", "");
    assert_counts(swarm, "job", 0, 2, 0);
}

static void templates_expand_as_go_does(void)
{
    static const struct {
        const char *text, *result;
    } cases[] = {
        {"web-{{.Task.Slot}} {{- \" \" -}} !", "web-2 !"},
        {"{{if eq .Task.Slot \"1\" \"3\"}}a{{else if $.Task.Slot}}b{{else}}c{{end}}", "b"},
        {"{{range $k, $v := .Service.Labels}}{{$k}}={{.}};{{else}}none{{end}}", "a=1;b=2;"},
        {"{{with .Task}}{{.Slot | printf \"%s/%v\" `x`}}{{end}}", "x/2"},
        {"{{or (index .Service.Labels \"c\") (join \"-\" \"a\" \"b\")}}{{/* }} */}}", "a-b"},
        {"{{print 1 2 \"a\" (lt 1 (len .Service.Labels))}}", "1 2atrue"},
        {"{{if .Task.Slot}}", NULL},
        {"{{.Task.", NULL},
        {"{{printf \"%\"}}", NULL},
    };
    json_auto_t *context =
        parse_json("{'Task': {'Slot': '2'}, 'Service': {'Labels': {'b': '2', 'a': '1'}}}");
    ROWS (row, cases) {
        assert_text(go_template_expand(row->text, context, NULL), row->result);
        /* No start of a template may be read past its end. */
        for (size_t length = 0; row->text[length]; length++) {
            g_autofree char *start = g_strndup(row->text, length);
            g_autoptr(GError) error = NULL;
            g_autofree char *result = go_template_expand(start, context, &error);
            g_assert_true(!result != !error);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ROWS (rule, rules) {
        g_autofree char *path = g_strconcat("/", rule->behaviour, NULL);
        g_test_add_data_func(path, rule, check_rule);
    }
    ADD_TEST(creating_stores_the_engines_form_under_a_unique_name);
    ADD_TEST(members_of_a_later_engine_are_kept);
    ADD_TEST(a_members_name_may_be_in_any_case);
    ADD_TEST(getting_inserts_defaults_only_into_the_copy);
    ADD_TEST(updating_needs_the_version_and_keeps_the_previous_spec);
    ADD_TEST(updating_refuses_a_rename_a_mode_and_legacy_networks);
    ADD_TEST(rolling_back_swaps_the_two_specs);
    ADD_TEST(removing_frees_the_name_and_what_the_service_used);
    ADD_TEST(ports_conflict_unless_both_are_on_hosts);
    ADD_TEST(a_secrets_data_is_never_shown_or_changed);
    ADD_TEST(listing_takes_any_value_of_every_filter);
    ADD_TEST(statuses_count_by_mode_and_a_job_by_its_iteration);
    ADD_TEST(templates_expand_as_go_does);
    return g_test_run();
}
