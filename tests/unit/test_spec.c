#include "support.h"

#include "image/reference.h"
#include "swarm/spec/constraint.h"
#include "swarm/spec/diff.h"
#include "swarm/spec/platform_list.h"

#define DIGEST "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static json_t *node_with_cpu(const char *architecture)
{
    return parse_json("{'Description': {'Platform': {'OS': 'linux', 'Architecture': '%s'}}}",
                      architecture);
}

static void images_have_one_spelling(void)
{
    static const struct {
        const char *written, *stored;
    } rows[] = {
        {"nginx", "nginx:latest"},
        {"docker.io/library/nginx:1", "nginx:1"},
        {"index.docker.io/a/b", "a/b:latest"},
        {"docker.io/library/a/b", "library/a/b:latest"},
        {"docker.io/a.b/c", "docker.io/a.b/c:latest"},
        {"localhost/a", "localhost/a:latest"},
        {"[::1]:5000/a__b/c--d.e:V1", "[::1]:5000/a__b/c--d.e:V1"},
        {"nginx@" DIGEST, "nginx@" DIGEST},
        {"Nginx", NULL},
        {"nginx:", NULL},
        {"a b", NULL},
        {"a/../b", NULL},
        {"[/a", NULL},
        {"https://example.com/a", NULL},
        {"nginx@sha256:12", NULL},
    };
    ROWS (row, rows) {
        g_autoptr(Image) image = image_parse(row->written, NULL);
        assert_text(image ? image_format(image) : NULL, row->stored);
    }
}

static void a_pinned_image_came_from_its_tag(void)
{
    g_assert_true(image_came_from("nginx:latest@" DIGEST, "docker.io/library/nginx"));
    g_assert_false(image_came_from("nginx:1@" DIGEST, "nginx:2"));
    g_assert_false(image_came_from("nginx:1", "nginx:1@" DIGEST));
}

static void platforms_admit_the_nodes_that_run_them(void)
{
    static const struct {
        const char *platform, *node;
        bool runs;
    } rows[] = {
        {"x86_64", "x86_64", true},          {"linux/amd64/v3", "x86_64", true},
        {"linux/386", "i686", true},         {"linux/386", "x86_64", false},
        {"linux/arm64/v8", "aarch64", true}, {"linux/arm/v6", "armv6l", true},
        {"linux/arm/v6", "armv7l", true},    {"linux/arm/v7", "armv6l", false},
        {"linux/arm", "armv7l", true},       {"linux/arm/v7", "aarch64", false},
        {"windows/amd64", "x86_64", false},
    };
    ROWS (row, rows) {
        g_autofree char *platform = platform_parse(row->platform, NULL);
        json_auto_t *named = json_pack("[s]", platform);
        json_auto_t *list = platforms_for_swarm(named);
        json_auto_t *node = node_with_cpu(row->node);
        g_assert_cmpint(platforms_admit_node(list, node), ==, row->runs);
    }
}

static void dockers_platforms_are_no_change_unless_they_are_wrong_for_a_node(void)
{
    json_auto_t *dockers = parse_json("[{'OS': 'linux', 'Architecture': 'amd64'}, {'OS': 'linux'},"
                                      " {'OS': 'unknown', 'Architecture': 'unknown'}]");
    json_auto_t *image = parse_json("['linux/amd64', 'linux/arm/v7']");
    json_auto_t *own = platforms_for_swarm(image);
    json_auto_t *nodes = json_pack("[oo]", node_with_cpu("x86_64"), node_with_cpu("armv7l"));
    g_assert_true(platforms_equivalent(dockers, own, nodes));
    json_array_append_new(nodes, node_with_cpu("aarch64"));
    g_assert_false(platforms_equivalent(dockers, own, nodes));
}

static void constraints_match_as_swarm_does(void)
{
    static const struct {
        const char *text;
        bool matches;
    } rows[] = {
        {"Node.Role == MANAGER", true}, {"node.labels.a.b==c", true},
        {"node.labels.A.b==c", false},  {"node.labels.none!=x", true},
        {"node.ip==10.0.0.0/8", true},  {"node.ip!=10.1.2.3", false},
        {"node.ip!=nonsense", false},   {"node.rol!=x", false},
    };
    json_auto_t *node = parse_json("{'Spec': {'Role': 'manager', 'Labels': {'a.b': 'c'}},"
                                   " 'Status': {'Addr': '10.1.2.3'}}");
    ROWS (row, rows) {
        g_autoptr(Constraint) constraint = constraint_parse(row->text, NULL);
        g_assert_cmpint(constraint_admits(constraint, node), ==, row->matches);
    }
}

static void spelling_is_no_difference(void)
{
    static const struct {
        const char *a, *b;
    } rows[] = {
        {"{}", "{'Init': false, 'DNSConfig': {}, 'Isolation': 'default', 'Env': []}"},
        {"{}", "{'StopGracePeriod': 10000000000, 'Privileges': {'CredentialSpec': null}}"},
        {"{'Env': ['A=1', 'B=2']}", "{'Env': ['B=0', 'A=1', 'B=2']}"},
        {"{'CapabilityAdd': ['net_admin']}", "{'CapabilityAdd': ['CAP_NET_ADMIN']}"},
        {"{'Secrets': [{'File': {'Name': 's'}, 'SecretID': 'x'}]}",
         "{'Secrets': [{'File': {'Name': '/run/secrets/s'}}]}"},
        {"{'Mounts': [{'Target': '/a', 'BindOptions': {'Propagation': 'rprivate'}}]}",
         "{'Mounts': [{'Target': '/a', 'Type': 'bind', 'Consistency': 'cached'}]}"},
    };
    ROWS (row, rows) {
        json_auto_t *a = parse_json("{'TaskTemplate': {'ContainerSpec': %s}}", row->a);
        json_auto_t *b = parse_json("{'TaskTemplate': {'ContainerSpec': %s}}", row->b);
        g_autoptr(GPtrArray) differences = spec_diff(KIND_SERVICE, a, b);
        g_assert_cmpuint(differences->len, ==, 0);
    }
}

static void meaning_is_a_difference(void)
{
    static const char *const rows[][2] = {
        {"{}", "{'StopGracePeriod': 0}"},
        {"{'Env': ['A']}", "{'Env': ['A=']}"},
        {"{}", "{'Labels': {'a': ''}}"},
        {"{'Args': ['a', 'b']}", "{'Args': ['b', 'a']}"},
        {"{'DNSConfig': {'Search': ['a', 'b']}}", "{'DNSConfig': {'Search': ['b', 'a']}}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        json_auto_t *a = parse_json("{'TaskTemplate': {'ContainerSpec': %s}}", rows[i][0]);
        json_auto_t *b = parse_json("{'TaskTemplate': {'ContainerSpec': %s}}", rows[i][1]);
        g_autoptr(GPtrArray) differences = spec_diff(KIND_SERVICE, a, b);
        g_assert_cmpuint(differences->len, ==, 1);
        g_assert_cmpint(differences_effect(differences), ==, EFFECT_TASK);
    }
}

static void a_patch_keeps_all_that_has_not_changed(void)
{
    json_auto_t *live = parse_json(
        "{'FromANewerEngine': 1, 'TaskTemplate': {'LogDriver': {'Name': 'x'}, 'Resources': {},"
        " 'ContainerSpec': {'Env': ['B=2', 'A=1']}}}");
    json_auto_t *wanted =
        parse_json("{'UpdateConfig': {'Parallelism': 1, 'Delay': 5},"
                   " 'TaskTemplate': {'ContainerSpec': {'Env': ['A=1', 'B=2']}}}");
    g_autoptr(GPtrArray) differences = spec_diff(KIND_SERVICE, live, wanted);
    json_auto_t *patched = spec_patch(KIND_SERVICE, live, wanted, differences);
    assert_json(patched,
                "{'FromANewerEngine': 1, 'UpdateConfig': {'Parallelism': 1, 'Delay': 5},"
                " 'TaskTemplate': {'Resources': {}, 'ContainerSpec': {'Env': ['B=2', 'A=1']}}}");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(images_have_one_spelling);
    ADD_TEST(a_pinned_image_came_from_its_tag);
    ADD_TEST(platforms_admit_the_nodes_that_run_them);
    ADD_TEST(dockers_platforms_are_no_change_unless_they_are_wrong_for_a_node);
    ADD_TEST(constraints_match_as_swarm_does);
    ADD_TEST(spelling_is_no_difference);
    ADD_TEST(meaning_is_a_difference);
    ADD_TEST(a_patch_keeps_all_that_has_not_changed);
    return g_test_run();
}
