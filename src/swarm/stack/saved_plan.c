#include "swarm/stack/saved_plan.h"

#include "base/each.h"
#include "base/file.h"
#include "base/text.h"
#include "swarm/spec/service.h"

#define SAVED_PLAN_LIMIT (256 * MIB)
#define KIND "berth plan"

static const char *const resolve_names[] = {
    [RESOLVE_ALWAYS] = "always", [RESOLVE_CHANGED] = "changed", [RESOLVE_NEVER] = "never"};

static const struct {
    const char *name;
    size_t offset;
} flags[] = {
    {"prune", offsetof(PlanOptions, prune)},
    {"force", offsetof(PlanOptions, force)},
    {"resume", offsetof(PlanOptions, resume)},
    {"move", offsetof(PlanOptions, move)},
    {"with_registry_auth", offsetof(PlanOptions, with_registry_auth)},
};

static bool shows_a_secret(const GPtrArray *plans, const char *value)
{
    EACH (const Plan, plan, plans) {
        g_autofree char *harmless = desired_redact(plan->desired, value);
        if (!g_str_equal(harmless, value))
            return true;
    }
    return false;
}

static json_t *input_to_json(const PlanSource *source, const json_t *variables,
                             const GPtrArray *plans)
{
    const ComposeInput *input = &source->compose;
    g_autofree char *directory = g_get_current_dir();
    json_t *json = json_pack(
        "{ss*sososos{}s[]}", "directory", directory, "profiles", json_from_strv(input->profiles),
        "only", json_from_strv(input->only), source->project ? "stacks" : "files",
        json_from_strv(source->project ? source->stacks : input->files), "variables", "withheld");
    json_put(json, "env_files", source->project ? NULL : json_from_strv(input->env_files));
    json_put(json, "build", input->build ? json_true() : NULL);
    json_put(json, "project", json_string(source->project));
    json_put(json, "environment", json_string(source->environment));
    JSON_EACH_MEMBER (name, is_secret, variables) {
        const char *value = g_environ_getenv((char **)input->environment, name);
        if (value &&
            (json_is_true(is_secret) || shows_a_secret(plans, value) ||
             json_object_set_new(json_at(json, "variables"), name, json_string(value)) != 0))
            json_array_append_new(json_at(json, "withheld"), json_string(name));
    }
    return json;
}

/* The outline has only the names of the configs and secrets that the written services use. */
static json_t *identities_to_json(const Plan *plan)
{
    json_t *json = json_object();
    for (Kind kind = KIND_SECRET; kind <= KIND_CONFIG; kind++) {
        json_auto_t *uses = json_object();
        EACH (const Change, change, plan->changes)
            service_note_uses(change->spec, kind, uses);
        json_put(json, kind_plural(kind), identities_in_plan(plan, kind, uses));
    }
    return json;
}

static json_t *stack_to_json(const Plan *plan)
{
    return json_pack("{sOsOsoso}", "images", plan->snapshot->images, "fingerprints",
                     plan->snapshot->fingerprints, "outline", plan_digests(plan), "identities",
                     identities_to_json(plan));
}

static bool is_utf8(char *const *paths)
{
    while (paths && *paths && g_utf8_validate(*paths, -1, NULL))
        paths++;
    return !paths || !*paths;
}

bool saved_plan_write(const char *path, const PlanSource *source, const json_t *variables,
                      const StackOptions *options, const GPtrArray *plans, GError **error)
{
    const Plan *first = each_item(plans, 0);
    if (!first)
        return fail(error, ERROR_INVALID, "the project has no stack, so there is no plan to save");
    json_auto_t *saved = json_pack("{sssisos{ss}s[]}", "kind", KIND, "format",
                                   source->project ? SAVED_PLAN_OF_PROJECT : SAVED_PLAN_OF_STACK,
                                   "input", input_to_json(source, variables, plans), "options",
                                   "resolve_image", resolve_names[options->resolve_image], "nodes");
    if (!saved || !is_utf8(source->compose.files) || !is_utf8(source->compose.env_files) ||
        !is_utf8((char *const *)WORDS(source->project)))
        return fail(error, ERROR_INVALID,
                    "a plan cannot be saved from files whose paths are not UTF-8");
    if (source->project) {
        EACH (const Plan, plan, plans)
            json_object_set_new(json_ensure_object(saved, "stacks"), plan->desired->stack,
                                stack_to_json(plan));
    } else {
        json_put(saved, "stack", json_string(first->desired->stack));
        json_object_update_new(saved, stack_to_json(first));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        json_object_set_new(
            json_at(saved, "options"), flags[i].name,
            json_boolean(*(const bool *)((const char *)&options->plan + flags[i].offset)));
    json_put(saved, "options.rebuild",
             options->build.rebuild ? json_from_strv(options->build.rebuild) : NULL);
    json_put(saved, "options.emulate", options->build.emulate ? json_true() : NULL);
    json_put(saved, "options.pull_first", options->plan.pull_first ? json_true() : NULL);
    json_put(saved, "options.canary",
             options->plan.canary ? json_integer(options->plan.canary) : NULL);
    json_put(saved, "options.skip_jobs", json_from_strv(options->plan.skip_jobs));
    JSON_EACH (node, first->snapshot->nodes)
        json_array_append(json_at(saved, "nodes"), json_at(node, "ID"));

    g_autofree char *text = json_format(saved, JSON_INDENT(1));
    return file_write_private(path, text, error);
}

static char *const *keep(SavedPlan *saved, GStrvBuilder *builder)
{
    char **list = g_strv_builder_end(builder);
    g_ptr_array_add(saved->lists, list);
    return list;
}

/* Relative paths start at `directory`, if that is given. */
static char *const *list_of(SavedPlan *saved, const char *path, const char *directory)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    JSON_EACH (item, json_at(saved->json, path)) {
        const char *text = json_text(item, "");
        g_autofree char *absolute =
            directory && !g_str_equal(text, "-") ? g_canonicalize_filename(text, directory) : NULL;
        g_strv_builder_add(builder, absolute ?: text);
    }
    return keep(saved, builder);
}

static char *const *environment_of(SavedPlan *saved, char *const *present)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    JSON_EACH_MEMBER (name, value, json_at(saved->json, "input.variables")) {
        g_autofree char *assignment = g_strconcat(name, "=", json_text(value, ""), NULL);
        g_strv_builder_add(builder, assignment);
    }
    for (; *present; present++) {
        g_autofree char *name = g_strndup(*present, strcspn(*present, "="));
        if (json_has_text(json_at(saved->json, "input.withheld"), name))
            g_strv_builder_add(builder, *present);
    }
    return keep(saved, builder);
}

static bool is_whole(const json_t *json)
{
    if (json_int(json, "format") == SAVED_PLAN_OF_PROJECT)
        return *json_text(json, "input.project") && json_object_size(json_at(json, "stacks"));
    return *json_text(json, "stack") && json_is_object(json_at(json, "outline")) &&
           json_array_size(json_at(json, "input.files"));
}

static json_t *parse(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = file_read(path, SAVED_PLAN_LIMIT, error);
    if (!bytes)
        return NULL;
    json_auto_t *json = json_loadb(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0, NULL);
    bool is_plan = json_text_is(json, "kind", KIND);
    if (is_plan && json_int(json, "format") > SAVED_PLAN_OF_PROJECT)
        fail(error, ERROR_INVALID, "%s was saved by a newer berth; use that one, or plan again",
             path);
    else if (!is_plan || !is_whole(json))
        fail_as(error, ERROR_INVALID, DIAGNOSIS(PROBLEM_INVALID_FILE, REMEDY_SAVE_PLAN),
                "%s is damaged, or is no saved plan", path);
    else
        return json_incref(json);
    return NULL;
}

SavedPlan *saved_plan_read(const char *path, char *const *environment, GError **error)
{
    json_t *json = parse(path, error);
    if (!json)
        return NULL;
    SavedPlan *saved = g_new(SavedPlan, 1);
    *saved = (SavedPlan){json, .lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev)};

    /* In CI, the job that applies often has its checkout somewhere else. */
    const char *directory = json_text(json, "input.directory");
    if (!g_path_is_absolute(directory) || !g_file_test(directory, G_FILE_TEST_IS_DIR))
        directory = NULL;
    saved->source.compose = (ComposeInput){
        .stack = json_text(json, "stack"),
        .files = list_of(saved, "input.files", directory),
        .env_files = list_of(saved, "input.env_files", directory),
        .profiles = list_of(saved, "input.profiles", NULL),
        .only = list_of(saved, "input.only", NULL),
        .environment = environment_of(saved, environment),
        .build = json_flag(json, "input.build"),
    };
    saved->rebuild = list_of(saved, "options.rebuild", NULL);
    saved->skip_jobs = list_of(saved, "options.skip_jobs", NULL);
    if (json_int(json, "format") != SAVED_PLAN_OF_PROJECT) {
        saved->stacks = json_pack("{sO}", json_text(json, "stack"), json);
        return saved;
    }
    saved->stacks = json_incref(json_at(json, "stacks"));
    json_put(json, "input.project", json_pack("[O]", json_at(json, "input.project")));
    saved->source.project = *list_of(saved, "input.project", directory);
    saved->source.environment = json_string_value(json_at(json, "input.environment"));
    saved->source.stacks = list_of(saved, "input.stacks", NULL);
    return saved;
}

void saved_plan_free(SavedPlan *saved)
{
    if (!saved)
        return;
    json_decref(saved->json);
    json_decref(saved->stacks);
    g_ptr_array_unref(saved->lists);
    g_free(saved);
}

void saved_plan_configure(const SavedPlan *saved, StackOptions *options)
{
    const json_t *stored = json_at(saved->json, "options");
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        *(bool *)((char *)&options->plan + flags[i].offset) |= json_flag(stored, flags[i].name);
    options->plan.canary = MAX(json_int(stored, "canary"), 0);
    options->plan.skip_jobs = saved->skip_jobs;
    options->build.rebuild = saved->rebuild;
    options->build.emulate |= json_flag(stored, "emulate");
    options->plan.pull_first |= json_flag(stored, "pull_first");
    options->resolve_image = resolve_image_parse(json_text(stored, "resolve_image"));
}

void saved_plan_assume(const SavedPlan *saved, StackGroup *group)
{
    JSON_EACH_MEMBER (name, stack, saved->stacks)
        group_assume(group, name, json_at(stack, "images"), json_at(stack, "fingerprints"));
}

/* The first config or secret whose name now stands for another, as a phrase; or NULL. */
static char *identity_difference(const json_t *saved, const Snapshot *snapshot)
{
    for (Kind kind = KIND_SECRET; kind <= KIND_CONFIG; kind++)
        JSON_EACH_MEMBER (name, then, json_at(json_at(saved, "identities"), kind_plural(kind))) {
            const json_t *live = snapshot_find(snapshot, kind, name);
            json_auto_t *now = identity_of_live(kind, live);
            if (json_at(live, "ID") && identity_compare(then, now) != MATCHES)
                return g_strdup_printf("the %s %s was removed and made again", kind_name(kind),
                                       name);
        }
    return NULL;
}

static bool check_stack(const SavedPlan *saved, const Plan *plan, GError **error)
{
    bool same_swarm = false;
    JSON_EACH (node, plan->snapshot->nodes)
        same_swarm |= json_has_text(json_at(saved->json, "nodes"), object_id(node));
    if (!same_swarm)
        return fail_as(error, ERROR_REFUSED, DIAGNOSIS(PROBLEM_STALE_PLAN, REMEDY_CHECK_ENGINE),
                       "the plan was saved for another swarm");

    JSON_EACH_MEMBER (id, matches, plan->snapshot->secret_matches)
        if (!json_is_true(matches))
            return fail_as(
                error, ERROR_REFUSED, DIAGNOSIS(PROBLEM_STALE_PLAN, REMEDY_APPLY_UNSAVED),
                "a secret that another tool made has new content, which a saved plan cannot "
                "foresee");

    const json_t *then = json_object_get(saved->stacks, plan->desired->stack);
    json_auto_t *outline = plan_digests(plan);
    g_autofree char *difference =
        !then ? g_strdup_printf("the stack %s is not in it", plan->desired->stack)
              : plan_digests_difference(json_at(then, "outline"), outline)
                    ?: identity_difference(then, plan->snapshot);
    return !difference || fail_as(error, ERROR_REFUSED, DIAGNOSIS(PROBLEM_STALE_PLAN),
                                  "the saved plan is stale: %s; plan again", difference);
}

bool saved_plan_check(const SavedPlan *saved, const GPtrArray *plans, GError **error)
{
    json_auto_t *missing = json_copy(saved->stacks);
    EACH (const Plan, plan, plans) {
        if (!check_stack(saved, plan, error))
            return false;
        json_object_del(missing, plan->desired->stack);
    }
    JSON_EACH_MEMBER (name, stack, missing)
        return fail_as(
            error, ERROR_REFUSED, DIAGNOSIS(PROBLEM_STALE_PLAN),
            "the saved plan is stale: the project no longer has the stack %s; plan again", name);
    return true;
}
