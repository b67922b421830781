/* A plan as JSON. Members may be added; none may change its meaning or go. */
#include "swarm/plan/plan.h"

#include "base/each.h"
#include "swarm/spec/describe.h"

#define PLAN_FORMAT 1

char *plan_describe(const Plan *plan, const Difference *difference, const json_t *side, bool reveal)
{
    if (side && difference->concealed)
        return g_strdup("(secret)");
    g_autofree char *text = field_describe(difference->field, side, reveal);
    bool may_hold_secret =
        field_holds_free_text(difference->field) && difference->field->type != TYPE_MOUNTS;
    return (may_hold_secret ? desired_blank_out : desired_conceal)(plan->desired, text);
}

static json_t *difference_to_json(const Plan *plan, const Difference *difference, bool reveal)
{
    g_autofree char *before = plan_describe(plan, difference, difference->before, reveal);
    g_autofree char *after = plan_describe(plan, difference, difference->after, reveal);
    g_autofree char *entry = desired_conceal(plan->desired, difference->entry);
    return json_pack("{ssss*ss?ss?sb}", "field", difference->field->key, "entry", entry, "before",
                     before, "after", after, "changed_outside", difference->drifted);
}

static json_t *change_to_json(const Plan *plan, const Change *change, bool reveal)
{
    static const char *const restarts[] = {
        [RESTARTS_NO] = "no", [RESTARTS_MAYBE] = "maybe", [RESTARTS_YES] = "yes"};
    json_t *object = json_pack(
        "{sssssssssss[]s[]}", "kind", kind_name(change->kind), "name", change->name, "action",
        action_name(change->action), "restarts", restarts[change->restarts], "object",
        change->spec ? json_text(change->spec, "Name") : change->name, "notes", "fields");
    if (change->kind == KIND_SERVICE)
        json_put(object, "tasks",
                 json_pack("{sIsIsI}", "start", (json_int_t)change->tasks.start, "stop",
                           (json_int_t)change->tasks.stop, "restart",
                           (json_int_t)change->tasks.restart));
    EACH (const char, note, change->notes)
        json_array_append_new(json_at(object, "notes"), json_string(note));
    EACH (const Difference, difference, change->differences)
        if (difference_is_shown(difference, change->live == NULL))
            json_array_append_new(json_at(object, "fields"),
                                  difference_to_json(plan, difference, reveal));
    return object;
}

static json_t *problem_to_json(const Diagnostic *problem)
{
    g_autofree char *message = g_utf8_make_valid(problem->message, -1);
    g_autofree char *position = position_format(problem->position);
    return json_pack("{ssssssss*}", "severity", severity_name(problem->severity), "name",
                     problem->subject ?: "", "message", message, "position", position);
}

json_t *plan_to_json(const Plan *plan, const Diagnostics *problems, bool reveal)
{
    json_t *object = json_pack("{siss*s[]s[]}", "format", PLAN_FORMAT, "stack",
                               plan ? plan->desired->stack : NULL, "changes", "problems");
    EACH (const Change, change, plan ? plan->changes : NULL)
        json_array_append_new(json_at(object, "changes"), change_to_json(plan, change, reveal));
    EACH (const Diagnostic, problem, problems->items)
        json_array_append_new(json_at(object, "problems"), problem_to_json(problem));
    return object;
}
