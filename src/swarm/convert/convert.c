#include "swarm/convert/internal.h"

#include "base/each.h"
#include "build/recipe.h"
#include "compose/print.h"

static void note_unmanaged(Desired *desired, const json_t *excluded)
{
    JSON_EACH_MEMBER (key, service, json_at(excluded, "services")) {
        g_autofree char *name = g_strconcat(desired->stack, "_", key, NULL);
        json_object_set(desired->unmanaged[KIND_SERVICE], name, json_true());
    }
    for (Kind kind = 0; kind < KIND_SERVICE; kind++)
        JSON_EACH_MEMBER (key, definition, json_at(excluded, kind_plural(kind)))
            json_object_set(desired->unmanaged[kind], json_text(definition, "name"), json_true());
}

static void attach(Desired *desired, Kind kind, const char *name, json_t *notes)
{
    Wanted *wanted = desired_find(desired, kind, name);
    if (wanted && !wanted->divergences && !json_is_blank(notes))
        wanted->divergences = json_incref(notes);
}

static void attach_divergences(const ComposeModel *model, Desired *desired)
{
    JSON_EACH_MEMBER (key, notes, json_at(model->divergences, "services")) {
        g_autofree char *name = g_strconcat(desired->stack, "_", key, NULL);
        attach(desired, KIND_SERVICE, name, notes);
    }
    for (Kind kind = 0; kind < KIND_SERVICE; kind++) {
        const char *section = kind_plural(kind);
        JSON_EACH_MEMBER (key, definition, json_at(model->merged, section))
            if (kind != KIND_NETWORK || !json_object_get(json_at(model->unused, section), key))
                attach(desired, kind, json_text(definition, "name"),
                       json_object_get(json_at(model->divergences, section), key));
    }
}

static bool is_empty(const Desired *desired)
{
    for (Kind kind = 0; kind < KINDS; kind++)
        if (desired->objects[kind]->len || !json_is_blank(desired->unmanaged[kind]))
            return false;
    return true;
}

Desired *swarm_convert(const ComposeModel *model, Diagnostics *diagnostics)
{
    Desired *desired = desired_new(model->name, origins_ref(model->origins));
    json_array_extend(desired->confidential, model->confidential);
    json_array_extend(desired->public_variables,
                      json_at(model->merged, "x-berth.public_variables"));
    desired->secret_values = json_incref(model->secret_values);
    desired->partial = model->unread != NULL;
    if (model->incomplete)
        return desired;

    json_auto_t *hints = json_object();
    StackConverter converter = {model, model->origins, diagnostics, hints};
    note_unmanaged(desired, model->excluded);
    unsupported_report(&converter);
    JSON_EACH_MEMBER (key, service, json_at(model->expanded, "services"))
        service_convert(&converter, key, desired);
    objects_convert(&converter, desired);
    attach_divergences(model, desired);

    /* With --prune, an empty or truncated file would remove the whole stack. */
    if (is_empty(desired) && !diagnostics->errors)
        diagnose_as(diagnostics, SEVERITY_ERROR,
                    DIAGNOSIS(PROBLEM_INVALID_FILE, REMEDY_DESTROY_STACK), model->start, NULL,
                    "the file has no services");
    return desired;
}

/* Notes the spec that Docker makes of each service, where it differs: see LoneDollars. */
static void add_dockers_reading(const ComposeInput *input, const LoadedStack *loaded)
{
    g_autoptr(Diagnostics) ignored = diagnostics_new();
    const ComposeTarget target = swarm_target();
    ComposeInput for_swarm = *input;
    for_swarm.target = &target;
    g_autoptr(ComposeModel) model = compose_load_as_docker(&for_swarm, loaded->model);
    if (input->swarm_cronjob)
        cronjob_adopt(model, ignored);
    g_autoptr(Desired) dockers = swarm_convert(model, ignored);
    EACH (const Wanted, service, dockers->objects[KIND_SERVICE]) {
        Wanted *own = desired_find(loaded->desired, KIND_SERVICE, wanted_name(service));
        if (own && !json_same(own->spec, service->spec))
            own->docker_cli_spec = json_incref(service->spec);
    }
    json_array_extend(loaded->desired->confidential, model->confidential);
}

static void add_recipes(const LoadedStack *loaded, Diagnostics *diagnostics)
{
    Desired *desired = loaded->desired;
    g_autoptr(GPtrArray) recipes = recipes_load(loaded->model, diagnostics);
    EACH (const Recipe, recipe, recipes) {
        g_autofree char *name = g_strconcat(desired->stack, "_", recipe->service, NULL);
        Wanted *wanted = desired_find(desired, KIND_SERVICE, name);
        if (wanted)
            wanted->recipe = recipe;
    }
    desired->recipes = each_item(recipes, 0) ? g_steal_pointer(&recipes) : NULL;
}

ComposeModel *swarm_load_model(const ComposeInput *input, Diagnostics *diagnostics)
{
    const ComposeTarget target = swarm_target();
    ComposeInput for_swarm = *input;
    for_swarm.target = &target;
    return compose_load(&for_swarm, diagnostics);
}

LoadedStack *swarm_load_finish(const ComposeInput *input, ComposeModel *model,
                               Diagnostics *diagnostics)
{
    if (input->swarm_cronjob)
        cronjob_adopt(model, diagnostics);
    g_autoptr(LoadedStack) loaded = g_new(LoadedStack, 1);
    *loaded = (LoadedStack){model, swarm_convert(model, diagnostics)};
    if (!diagnostics->errors && model->has_lone_dollars)
        add_dockers_reading(input, loaded);
    g_autoptr(GError) error = NULL;
    if (!diagnostics->errors && !desired_restrict(loaded->desired, input->only, &error))
        diagnose_failure(diagnostics, NOWHERE, error);
    if (input->build && !model->incomplete)
        add_recipes(loaded, diagnostics);
    desired_conceal_all(loaded->desired, diagnostics);
    diagnostics_sort(diagnostics);
    return diagnostics->errors ? NULL : g_steal_pointer(&loaded);
}

LoadedStack *swarm_load(const ComposeInput *input, Diagnostics *diagnostics)
{
    ComposeModel *model = swarm_load_model(input, diagnostics);
    return model ? swarm_load_finish(input, model, diagnostics) : NULL;
}

void loaded_stack_free(LoadedStack *loaded)
{
    if (!loaded)
        return;
    compose_model_free(loaded->model);
    desired_free(loaded->desired);
    g_free(loaded);
}

static char *blank_out(const void *desired, const char *text)
{
    return desired_redact(desired, text);
}

json_t *loaded_stack_export(const LoadedStack *loaded)
{
    const TextMask mask = {blank_out, loaded->desired};
    return compose_model_export(loaded->model,
                                json_is_blank(loaded->desired->confidential) ? NULL : &mask);
}
