#include "report/report.h"

#include "base/each.h"
#include "base/text.h"

#include <inttypes.h>

static void field_free(void *data)
{
    ReportField *field = data;
    g_free(field->entry);
    g_free(field->before);
    g_free(field->after);
    g_free(field->reason);
    g_free(field);
}

static void service_free(void *data)
{
    ReportService *service = data;
    g_free(service->name);
    g_free(service);
}

static void node_free(void *data)
{
    ReportNode *node = data;
    g_free(node->name);
    g_free(node->platform);
    g_free(node->id);
    g_free(node->role);
    g_free(node->state);
    g_free(node->availability);
    g_free(node);
}

Report *report_new_for_stack(const char *stack)
{
    Report *report = g_new(Report, 1);
    *report = (Report){g_ptr_array_new_with_free_func((GDestroyNotify)report_change_free),
                       g_strdup(stack)};
    return report;
}

Report *report_new_for_project(const char *project, const char *environment)
{
    Report *report = report_new_for_stack(NULL);
    report->project = g_strdup(project);
    report->environment = g_strdup(environment);
    report->stacks = g_ptr_array_new_with_free_func((GDestroyNotify)report_free);
    return report;
}

Report *report_new_for_cluster(void)
{
    Report *report = report_new_for_stack(NULL);
    report->nodes = g_ptr_array_new_with_free_func(node_free);
    return report;
}

void report_free(Report *report)
{
    if (!report)
        return;
    g_ptr_array_unref(report->changes);
    g_free(report->stack);
    g_free(report->cause);
    g_strfreev(report->after);
    g_free(report->project);
    g_free(report->environment);
    g_clear_pointer(&report->stacks, g_ptr_array_unref);
    g_clear_pointer(&report->nodes, g_ptr_array_unref);
    g_free(report);
}

ReportChange *report_change_new(const char *kind, const char *name, Action action)
{
    ReportChange *change = g_new(ReportChange, 1);
    *change = (ReportChange){kind, g_strdup(name), action,
                             .notes = g_ptr_array_new_with_free_func(g_free),
                             .fields = g_ptr_array_new_with_free_func(field_free)};
    return change;
}

void report_change_free(ReportChange *change)
{
    if (!change)
        return;
    g_free(change->name);
    g_free(change->object);
    g_ptr_array_unref(change->notes);
    g_ptr_array_unref(change->fields);
    g_free(change->tasks);
    g_clear_pointer(&change->services, g_ptr_array_unref);
    g_strfreev(change->platforms);
    report_diff_free(change->diff);
    g_strfreev(change->lacking_cpu);
    g_free(change);
}

void report_add_note(ReportChange *change, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(change->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void report_add_field(ReportChange *change, ReportField field)
{
    g_ptr_array_add(change->fields, g_memdup2(&field, sizeof field));
}

void report_add_node(Report *report, ReportNode node)
{
    g_ptr_array_add(report->nodes, g_memdup2(&node, sizeof node));
}

void report_list_services(ReportChange *change)
{
    change->services = g_ptr_array_new_with_free_func(service_free);
}

TaskCounts *report_service_tasks(ReportChange *change, const char *service)
{
    ReportService *last = each_item(change->services, change->services->len - 1);
    if (!last || !g_str_equal(last->name, service)) {
        last = g_new(ReportService, 1);
        *last = (ReportService){g_strdup(service)};
        g_ptr_array_add(change->services, last);
    }
    return &last->tasks;
}

unsigned report_count(const Report *report, Action action)
{
    unsigned count = 0;
    EACH (const ReportChange, change, report->changes)
        count += change->action == action;
    EACH (const Report, stack, report->stacks)
        count += report_count(stack, action);
    return count;
}

bool report_has_changes(const Report *report)
{
    EACH (const Report, stack, report->stacks)
        if (stack->changes->len)
            return true;
    return report->changes->len > 0;
}

bool report_is_partial(const Report *report)
{
    EACH (const Report, stack, report->stacks)
        if (stack->partial)
            return true;
    return report->partial;
}

ReportChange *report_find_change(const Report *report, const char *kind, const char *name)
{
    EACH (ReportChange, change, report->changes)
        if (g_str_equal(change->kind, kind) && g_str_equal(change->name, name))
            return change;
    return NULL;
}

const char *action_name(Action action)
{
    static const char *const names[ACTIONS] = {[ACTION_CREATE] = "create",
                                               [ACTION_UPDATE] = "update",
                                               [ACTION_REPLACE] = "replace",
                                               [ACTION_REMOVE] = "remove",
                                               [ACTION_SKIP] = "skip"};
    return names[action];
}

char **task_counts_describe(const TaskCounts *tasks)
{
    const struct {
        const char *verb;
        int64_t count;
    } rows[] = {{"moves", tasks->move},
                {"restarts", tasks->restart},
                {"stops", tasks->stop},
                {"starts", tasks->start}};
    GPtrArray *phrases = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (rows[i].count)
            g_ptr_array_add(phrases, g_strdup_printf("%s %" PRId64 " task%s", rows[i].verb,
                                                     rows[i].count, plural(rows[i].count)));
    g_ptr_array_add(phrases, NULL);
    return (char **)g_ptr_array_free(phrases, FALSE);
}
