/* A stack's plan as a Report. All masking of its values happens here. */
#include "swarm/plan/plan.h"

#include "base/each.h"
#include "swarm/spec/describe.h"

static char *describe(const Plan *plan, const Difference *difference, const json_t *side,
                      bool reveal)
{
    if (side && difference->concealed)
        return g_strdup("(secret)");
    g_autofree char *text = field_describe(difference->field, side, reveal);
    bool may_hold_secret =
        field_holds_free_text(difference->field) && difference->field->type != TYPE_MOUNTS;
    return (may_hold_secret ? desired_redact : desired_conceal)(plan->desired, text);
}

static ReportChange *report_change(const Plan *plan, const Change *change, bool reveal)
{
    ReportChange *reported =
        report_change_new(kind_name(change->kind), change->name, change->action);
    reported->object = g_strdup(change->spec ? json_text(change->spec, "Name") : change->name);
    reported->restarts = change->restarts;
    if (change->kind == KIND_SERVICE)
        reported->tasks = g_memdup2(&change->tasks, sizeof change->tasks);
    EACH (const char, note, change->notes)
        report_add_note(reported, "%s", note);
    EACH (const Difference, difference, change->differences)
        if (difference_is_shown(difference, !change->live))
            report_add_field(reported,
                             (ReportField){difference->field->key, field_title(difference->field),
                                           desired_conceal(plan->desired, difference->entry),
                                           describe(plan, difference, difference->before, reveal),
                                           describe(plan, difference, difference->after, reveal),
                                           difference->drifted ? DRIFT_YES : DRIFT_NO});
    return reported;
}

Report *plan_report(const Plan *plan, bool reveal)
{
    Report *report = report_new_for_stack(plan->desired->stack);
    report->cause = g_strdup(plan->options.cause);
    report->destroy = plan->options.destroy;
    json_auto_t *after = json_sorted_keys(plan->after);
    report->after = json_to_strv(after);
    EACH (const ImageChange, image, plan->images)
        if (image->action != ACTION_REMOVE)
            g_ptr_array_add(report->changes, image_change_report(image));
    EACH (const Change, change, plan->changes)
        g_ptr_array_add(report->changes, report_change(plan, change, reveal));
    EACH (const ImageChange, image, plan->images)
        if (image->action == ACTION_REMOVE)
            g_ptr_array_add(report->changes, image_change_report(image));
    return report;
}
