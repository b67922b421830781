/* A stack's plan as a Report. All masking of its values happens here. */
#include "swarm/plan/plan.h"

#include "base/each.h"
#include "document/unread.h"
#include "swarm/plan/disclosure.h"
#include "swarm/spec/canonical.h"
#include "swarm/spec/constraint.h"
#include "swarm/spec/describe.h"
#include "swarm/spec/platform_list.h"
#include "swarm/spec/service.h"

static char *describe(const Plan *plan, const Difference *difference, const json_t *side,
                      bool reveal)
{
    if (plan->desired->partial && value_is_unread(side))
        return g_strdup("(not decrypted)");
    if (side && difference->concealed)
        return g_strdup("(secret)");
    g_autofree char *text = field_describe(difference->field, side, reveal);
    bool may_hold_secret =
        field_holds_free_text(difference->field) && difference->field->type != TYPE_MOUNTS;
    return (may_hold_secret ? desired_redact : desired_conceal)(plan->desired, text);
}

/* Whether nodes that have this value under the constraint's key cannot run the service. */
static bool excludes_other_cpu(const Plan *plan, const Change *change, const Constraint *constraint)
{
    const char *path = g_str_equal(constraint->key, CONSTRAINT_OS)
                           ? "Description.Platform.OS"
                           : "Description.Platform.Architecture";
    JSON_EACH (node, plan->snapshot->nodes)
        if (json_text_is(node, path, constraint->value) &&
            platforms_admit_node(json_at(change->spec, PATH_PLATFORMS), node))
            return false;
    return !constraint->equal && service_is_global(change->spec);
}

/* For a constraint that the file does not have. images.c adds both kinds. */
static char *reason_for(const Plan *plan, const Change *change, const Difference *difference)
{
    if (difference->field->type != TYPE_CONSTRAINTS || !difference->after || !change->wanted)
        return NULL;
    json_auto_t *written = field_canonical(difference->field, change->wanted->spec);
    g_autoptr(Constraint) constraint = constraint_parse(difference->entry, NULL);
    if (json_object_get(written, difference->entry) || !constraint ||
        !g_str_has_prefix(constraint->key, "node.platform."))
        return NULL;
    if (excludes_other_cpu(plan, change, constraint))
        return g_strdup_printf("added by berth: it cannot run on %s, and Swarm would still give "
                               "those nodes a task of a global service",
                               constraint->value);
    return g_strdup("added by berth: the file's constraint on the CPU, in the nodes' words");
}

/* A new service has a stand-in or a default where a whole field could not be read. */
static bool is_unread(const Change *change, const Difference *difference)
{
    JSON_EACH (key, change->wanted ? change->wanted->unread : NULL)
        if (field_is_under(difference->field, json_string_value(key)))
            return true;
    return false;
}

static void add_fields(const Plan *plan, Disclosure *disclosure, const Change *change,
                       Detail detail, ReportChange *reported)
{
    EACH (const Difference, difference, change->differences) {
        if (!difference_is_shown(difference, !change->live) || is_unread(change, difference))
            continue;
        bool reveal =
            (detail & DETAIL_VALUES) || disclosure_shows_variable(disclosure, change, difference);
        report_add_field(reported,
                         (ReportField){difference->field->key, field_title(difference->field),
                                       desired_conceal(plan->desired, difference->entry),
                                       describe(plan, difference, difference->before, reveal),
                                       describe(plan, difference, difference->after, reveal),
                                       difference->drifted ? DRIFT_YES : DRIFT_NO,
                                       reason_for(plan, change, difference)});
    }
}

static ReportChange *report_change(const Plan *plan, Disclosure *disclosure, const Change *change,
                                   Detail detail)
{
    ReportChange *reported =
        report_change_new(kind_name(change->kind), change->name, change->action);
    reported->object = g_strdup(change->spec ? json_text(change->spec, "Name") : change->name);
    reported->restarts = change->restarts;
    if (change->kind == KIND_SERVICE)
        reported->tasks = g_memdup2(&change->tasks, sizeof change->tasks);
    EACH (const char, note, change->notes)
        report_add_note(reported, "%s", note);
    add_fields(plan, disclosure, change, detail, reported);
    if ((detail & DETAIL_DIFFS) && change->kind == KIND_CONFIG && change->action == ACTION_CREATE &&
        change->wanted->data)
        reported->diff = disclosure_diff(disclosure, change);
    return reported;
}

Report *plan_report(const Plan *plan, Detail detail)
{
    Report *report = report_new_for_stack(plan->desired->stack);
    report->cause = g_strdup(plan->options.cause);
    report->destroy = plan->options.destroy;
    report->partial = plan->desired->partial;
    json_auto_t *after = json_sorted_keys(plan->after);
    report->after = json_to_strv(after);
    EACH (const ImageChange, image, plan->images)
        if (image->action != ACTION_REMOVE)
            g_ptr_array_add(report->changes, image_change_report(image));
    g_autoptr(Disclosure) disclosure = disclosure_new(plan);
    EACH (const Change, change, plan->changes)
        g_ptr_array_add(report->changes, report_change(plan, disclosure, change, detail));
    EACH (const ImageChange, image, plan->images)
        if (image->action == ACTION_REMOVE)
            g_ptr_array_add(report->changes, image_change_report(image));
    return report;
}
