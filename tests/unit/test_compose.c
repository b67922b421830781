/* Loading and converting depend on their input alone, and not on the state of the process. */
#include "support.h"

#include "base/text.h"
#include "swarm/convert/convert.h"

#include <glib/gstdio.h>

static char *root;

/* Each test has its own directory. */
static const char *stack_directory(void)
{
    g_autofree char *path = g_build_filename(root, g_test_get_path(), NULL);
    return g_intern_string(path);
}

static void remove_tree(const char *path)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        remove_tree(inner);
    }
    g_assert_cmpint(g_remove(path), ==, 0);
}

static void write_file(const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(stack_directory(), name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_assert_cmpint(g_mkdir_with_parents(parent, 0700), ==, 0);
    g_assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0700, NULL));
}

static void assert_content(const Desired *desired, Kind kind, const char *name,
                           const char *expected)
{
    const Wanted *wanted = desired_find(desired, kind, name);
    g_assert_nonnull(wanted);
    assert_text(g_strndup(g_bytes_get_data(wanted->data, NULL), g_bytes_get_size(wanted->data)),
                expected);
}

static void loads_and_converts_from_another_directory(void)
{
    write_file("stack.yml", "name: shop\n"
                            "include: [parts/configs.yml]\n"
                            "services:\n"
                            "  web:\n"
                            "    extends: {file: parts/base.yml, service: base}\n"
                            "    env_file: web.env\n"
                            "    configs: [site]\n");
    write_file("stack.override.yml", "services: {web: {hostname: '${HOST:-none}-${ROLE}'}}\n");
    write_file(".env", "TAG=7\n");
    write_file("web.env", "MODE=live\n");
    write_file("parts/base.yml", "services: {base: {image: 'box:${TAG}'}}\n");
    write_file("parts/configs.yml", "configs: {site: {file: site.txt}}\n");
    write_file("parts/site.txt", "hello");
    g_setenv("HOST", "process", TRUE);

    const ComposeTarget target = swarm_target();
    const ComposeInput input = {.environment = (char *const *)WORDS("ROLE=front"),
                                .directory = stack_directory(),
                                .target = &target};
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(ComposeModel) model = compose_load(&input, diagnostics);
    g_assert_nonnull(model);
    g_autoptr(Desired) desired = swarm_convert(model, diagnostics);
    assert_diagnosed(diagnostics, "");

    const Wanted *web = desired_find(desired, KIND_SERVICE, "shop_web");
    g_assert_nonnull(web);
    const json_t *container = json_at(web->spec, "TaskTemplate.ContainerSpec");
    g_assert_cmpstr(json_text(container, "Image"), ==, "box:7");
    g_assert_cmpstr(json_text(container, "Hostname"), ==, "none-front");
    assert_json(json_at(container, "Env"), "['MODE=live']");
    assert_content(desired, KIND_CONFIG, "shop_site", "hello");
}

static void messages_name_files_from_the_given_directory(void)
{
    write_file("sub/a.yml", "services: {web: {image: box, env_file: gone.env}}\n");
    const ComposeInput input = {"shop", (char *const *)WORDS("sub/a.yml"),
                                .directory = stack_directory()};
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_assert_null(swarm_load(&input, diagnostics));
    g_autofree char *text = diagnostics_text(diagnostics);
    g_assert_true(g_str_has_prefix(text, "sub/a.yml:1:"));
    g_assert_nonnull(strstr(text, "sub/gone.env"));
    g_assert_null(strstr(text, stack_directory()));
}

static void only_conversion_says_what_swarm_cannot_do(void)
{
    write_file("stack.yml", "services: {web: {image: box, privileged: true}}\n");
    const ComposeTarget target = swarm_target();
    const ComposeInput input = {"shop", .directory = stack_directory(), .target = &target};
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(ComposeModel) model = compose_load(&input, diagnostics);
    assert_diagnosed(diagnostics, "");
    g_assert_true(json_flag(model->merged, "services.web.privileged"));

    desired_free(swarm_convert(model, diagnostics));
    assert_diagnosed(diagnostics,
                     "stack.yml:1:30: warning: Swarm cannot honour \"privileged\"; use cap_add");
}

static void decryption_takes_the_given_environment(void)
{
    /* In place of age, a script that prints the key that it is given. */
    write_file("bin/age", "#!/bin/sh\nread -r key\nprintf %s \"$key\"\n");
    write_file("token.age", "age-encryption.org/v1\n");
    write_file("stack.yml", "secrets: {token: {file: token.age}}\n");
    g_autofree char *path = g_strconcat(stack_directory(), "/bin:", g_getenv("PATH"), NULL);
    g_setenv("PATH", path, TRUE);
    g_setenv("SOPS_AGE_KEY", "process", TRUE);

    const ComposeInput input = {"shop", .directory = stack_directory(),
                                .decrypt_environment = (char *const *)WORDS("SOPS_AGE_KEY=caller")};
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(LoadedStack) loaded = swarm_load(&input, diagnostics);
    assert_diagnosed(diagnostics, "");
    assert_content(loaded->desired, KIND_SECRET, "shop_token", "caller");
}

static void size_is_that_of_the_files_that_would_load(void)
{
    write_file("stack.yml", "12345");
    write_file("stack.override.yml", "123");
    ComposeInput input = {.directory = stack_directory()};
    g_assert_cmpint(compose_input_size(&input), ==, 8);
    input.files = (char *const *)WORDS("stack.yml", "missing.yml");
    g_assert_cmpint(compose_input_size(&input), ==, 5);
}

static LoadedStack *load_for_building(bool build, Diagnostics *diagnostics)
{
    const ComposeInput input = {"shop", .environment = (char *const *)WORDS("SET=1"),
                                .directory = stack_directory(), .build = build};
    /* Not swarm_load(), which would read the contexts too. */
    ComposeModel *model = swarm_load_model(&input, diagnostics);
    const LoadedStack loaded = {model, swarm_convert(model, diagnostics)};
    return g_memdup2(&loaded, sizeof loaded);
}

static void merges_build_sections_with_the_paths_of_their_files(void)
{
    write_file(
        "stack.yml",
        "include: [parts/job.yml]\n"
        "services:\n"
        "  web: {extends: {file: parts/base.yml, service: base}, build: {args: [SET, UNSET]}}\n"
        "  db: {build: {dockerfile: Own, ssh: [default, key=id], platforms: [aarch64]}}\n");
    write_file("stack.override.yml", "services: {db: {build: {dockerfile_inline: FROM a}}}\n");
    write_file("parts/base.yml", "services: {base: {build: web}}\n");
    write_file("parts/job.yml",
               "services: {job: {build: {additional_contexts: [a=a, b=service:db]}}}\n");

    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(LoadedStack) loaded = load_for_building(true, diagnostics);
    assert_diagnosed(diagnostics, "");
    json_auto_t *printed = loaded_stack_export(loaded);
    json_auto_t *builds = json_array();
    JSON_EACH_MEMBER (key, service, json_at(printed, "services"))
        json_array_append(builds, json_at(service, "build"));
    g_autoptr(GString) expected = g_string_new(
        "[{'context': '@', 'dockerfile_inline': 'FROM a', 'platforms': ['linux/arm64'],"
        "  'ssh': {'default': '', 'key': '@/id'}},"
        " {'context': '@/parts', 'dockerfile': 'Dockerfile',"
        "  'additional_contexts': {'a': '@/parts/a', 'b': 'service:db'}},"
        " {'context': '@/parts/web', 'dockerfile': 'Dockerfile', 'args': {'SET': '1'}}]");
    g_string_replace(expected, "@", stack_directory(), 0);
    assert_json(builds, expected->str);
}

static void makes_no_secret_that_only_a_build_uses(void)
{
    write_file("stack.yml",
               "services: {web: {image: web, secrets: [both], build: {secrets: [both, only]}}}\n"
               "secrets: {both: {environment: SET}, only: {environment: SET}}\n");
    for (int build = 0; build <= 1; build++) {
        g_autoptr(Diagnostics) diagnostics = diagnostics_new();
        g_autoptr(LoadedStack) loaded = load_for_building(build, diagnostics);
        assert_diagnosed(diagnostics, build ? "" : "Swarm cannot honour \"build\"");
        assert_content(loaded->desired, KIND_SECRET, "shop_both", "1");
        g_assert_cmpint(!desired_find(loaded->desired, KIND_SECRET, "shop_only"), ==, build);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    root = g_dir_make_tmp("berth-compose-XXXXXX", NULL);
    g_assert_nonnull(root);
    g_assert_cmpint(g_chdir("/"), ==, 0);
    ADD_TEST(loads_and_converts_from_another_directory);
    ADD_TEST(merges_build_sections_with_the_paths_of_their_files);
    ADD_TEST(makes_no_secret_that_only_a_build_uses);
    ADD_TEST(messages_name_files_from_the_given_directory);
    ADD_TEST(only_conversion_says_what_swarm_cannot_do);
    ADD_TEST(decryption_takes_the_given_environment);
    ADD_TEST(size_is_that_of_the_files_that_would_load);
    int status = g_test_run();
    remove_tree(root);
    g_free(root);
    return status;
}
