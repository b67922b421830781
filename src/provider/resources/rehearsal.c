#include "provider/resources/rehearsal.h"

#include "base/each.h"
#include "provider/framework/remedies.h"
#include "swarm/manager/api/schema.h"
#include "swarm/plan/rehearsal/rehearsal.h"
#include "swarm/plan/standalone.h"
#include "swarm/spec/service.h"

void rehearsal_clear(Rehearsal *rehearsal)
{
    plan_free(rehearsal->plan);
    desired_free(rehearsal->desired);
}

/* Where a stack's problem has a file for its position, one here has an attribute's path. */
static void note_origins(Origins *origins, const Attribute *table, const char *prefix,
                         const json_t *stored)
{
    EACH_ATTRIBUTE (attribute, table) {
        json_t *value = attribute->path ? json_at(stored, attribute->path) : NULL;
        if (!value)
            continue;
        g_autofree char *path = path_join(prefix, attribute->name);
        origins_note(origins, value, AT_ATTRIBUTE(path));
        if (attribute->type == ATTR_BLOCK)
            note_origins(origins, attribute->members, path, value);
    }
}

Rehearsal rehearsal_run(const Call *call, const Snapshot *snapshot, const RehearsalInput *input)
{
    Kind kind = call->resource->kind;
    json_t *wanted = json_deep_copy(input->wanted);
    Desired *desired = desired_new("", origins_new());
    note_origins(desired->origins, call->resource->attributes, "", wanted);
    /* With `exact`, no log of a task that has secrets is shown: their content is not known here. */
    desired_add(desired, kind, wanted, NOWHERE)->exact = true;

    /* A replacement is planned while the object that it replaces is still there. */
    Snapshot *copy = snapshot_copy(snapshot);
    if (!input->live)
        json_object_del(copy->objects[kind], json_text(wanted, "Name"));
    Plan *plan =
        standalone_plan(desired, kind, copy, input->live, input->spec,
                        &(PlanOptions){.force = input->force,
                                       .touch = input->touch ? TOUCH_CREDENTIALS : TOUCH_NONE});
    if (!plan->problems->errors)
        plan_rehearse(plan, NULL);
    return (Rehearsal){desired, plan};
}

/* A manager states these limits with the keys and units of a stack file. */
static const struct {
    const char *attribute, *least;
} floors[] = {
    {"resources.limits.nano_cpus", "1000000"},
    {"resources.reservation.nano_cpus", "1000000"},
    {"resources.limits.memory_bytes", "4194304, which is 4 MiB"},
    {"resources.reservation.memory_bytes", "4194304, which is 4 MiB"},
};

static char *describe(const Diagnostic *problem)
{
    for (size_t i = 0; problem->code == PROBLEM_WOULD_REFUSE && i < G_N_ELEMENTS(floors); i++)
        if (g_str_has_suffix(problem->position.attribute ?: "", floors[i].attribute))
            return g_strdup_printf("the engine would refuse this service: %s must be at least %s",
                                   floors[i].attribute, floors[i].least);
    return diagnostic_text(problem, standalone_remedies[problem->remedy] ? standalone_remedies
                                                                         : provider_remedies);
}

static void pass_on(Call *call, const Rehearsal *rehearsal, const Diagnostic *problem,
                    Severity limit)
{
    g_autofree char *described = describe(problem);
    g_autofree char *message = desired_redact(rehearsal->desired, described);
    g_autoptr(GString) text = g_string_new(message);
    g_string_replace(text, "\n", "\n  ", 0);
    diagnose(call->problems, MIN(problem->severity, limit), problem->position, NULL, "%s %s: %s",
             kind_name(call->resource->kind), rehearsal->plan->standalone, text->str);
}

void rehearsal_report(Call *call, const Rehearsal *rehearsal, const Diagnostics *problems,
                      Severity limit)
{
    /* That "1 change was not made" is for the CLI to say. */
    EACH (const Diagnostic, problem, problems->items)
        if (problem->subject || problem->severity == SEVERITY_ERROR)
            pass_on(call, rehearsal, problem, limit);
}

static void add_placeholder(Snapshot *snapshot, Kind kind, const char *name, bool ingress)
{
    json_object_set_new(snapshot->objects[kind], name,
                        json_pack("{ss s{ss ss sb}}", "ID", name, "Spec", "Name", name, "Scope",
                                  "swarm", "Ingress", ingress));
}

bool rehearsal_validate(Call *call, const json_t *spec, const Snapshot *snapshot)
{
    g_autoptr(Snapshot) empty = snapshot_new(snapshot ? snapshot->api : NEWEST_KNOWN_API);
    if (call->resource->kind == KIND_SERVICE)
        add_placeholder(empty, KIND_NETWORK, "(ingress)", true);
    for (Kind kind = 0; kind < KIND_SERVICE; kind++)
        JSON_EACH (use, json_at(spec, service_reference(kind)->list))
            add_placeholder(empty, kind, json_text(use, service_reference(kind)->name), false);

    g_auto(Rehearsal) rehearsal =
        rehearsal_run(call, empty, &(RehearsalInput){spec, NULL, spec, .force = true});
    EACH (const Diagnostic, problem, rehearsal.plan->problems->items)
        if (problem->severity == SEVERITY_ERROR)
            pass_on(call, &rehearsal, problem, SEVERITY_ERROR);
    return !rehearsal.plan->problems->errors;
}
