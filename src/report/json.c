#include "report/json.h"

#include "base/each.h"

static json_t *field_to_json(const ReportField *field)
{
    json_t *object = json_pack("{ssss*ss?ss?}", "field", field->key, "entry", field->entry,
                               "before", field->before, "after", field->after);
    if (field->drift != DRIFT_UNKNOWN)
        json_put(object, "changed_outside", json_boolean(field->drift == DRIFT_YES));
    json_put(object, "reason", json_string(field->reason));
    return object;
}

static json_t *diff_to_json(const ReportDiff *diff)
{
    json_t *lines = json_array();
    EACH (const char, line, diff->lines)
        json_array_append_new(lines, json_string(line));
    return json_pack("{sosIss*}", "lines", lines, "omitted", (json_int_t)diff->omitted, "note",
                     diff->note);
}

static json_t *tasks_to_json(const TaskCounts *tasks)
{
    return json_pack("{sIsIsI}", "start", (json_int_t)tasks->start, "stop", (json_int_t)tasks->stop,
                     "restart", (json_int_t)tasks->restart);
}

static json_t *services_to_json(const GPtrArray *services)
{
    json_t *array = json_array();
    EACH (const ReportService, service, services) {
        json_t *object = json_pack("{ss}", "name", service->name);
        json_object_update_new(object, tasks_to_json(&service->tasks));
        json_put(object, "move", json_integer(service->tasks.move));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *change_to_json(const ReportChange *change)
{
    static const char *const restarts[] = {
        [RESTARTS_NO] = "no", [RESTARTS_MAYBE] = "maybe", [RESTARTS_YES] = "yes"};
    json_t *object =
        json_pack("{ssssssssss*s[]s[]}", "kind", change->kind, "name", change->name, "action",
                  action_name(change->action), "restarts", restarts[change->restarts], "object",
                  change->object, "notes", "fields");
    EACH (const char, note, change->notes)
        json_array_append_new(json_at(object, "notes"), json_string(note));
    EACH (const ReportField, field, change->fields)
        json_array_append_new(json_at(object, "fields"), field_to_json(field));
    if (change->tasks)
        json_put(object, "tasks", tasks_to_json(change->tasks));
    if (change->services)
        json_put(object, "services", services_to_json(change->services));
    if (change->platforms)
        json_put(object, "platforms", json_from_strv(change->platforms));
    if (change->diff)
        json_put(object, "diff", diff_to_json(change->diff));
    if (change->lacking_cpu)
        json_put(object, "lacking_cpu", json_from_strv(change->lacking_cpu));
    return object;
}

static json_t *nodes_to_json(const GPtrArray *nodes)
{
    json_t *array = json_array();
    EACH (const ReportNode, node, nodes)
        json_array_append_new(array, json_pack("{sssbss?ss?ss?ss?ss?}", "name", node->name,
                                               "listed", node->listed, "platform", node->platform,
                                               "id", node->id, "role", node->role, "state",
                                               node->state, "availability", node->availability));
    return array;
}

static void append_changes(json_t *changes, const Report *report)
{
    EACH (const ReportChange, change, report->changes) {
        json_t *object = change_to_json(change);
        json_put(object, "stack", json_string(report->stack));
        json_array_append_new(changes, object);
    }
}

json_t *report_to_json(const Report *report, json_t *problems)
{
    json_t *object = json_pack("{siss*ss*ss*s[]so}", "format", REPORT_FORMAT, "stack",
                               report->stack, "project", report->project, "environment",
                               report->environment, "changes", "problems", problems);
    append_changes(json_at(object, "changes"), report);
    json_put(object, "stacks", report->stacks ? json_array() : NULL);
    EACH (const Report, stack, report->stacks) {
        append_changes(json_at(object, "changes"), stack);
        json_array_append_new(json_at(object, "stacks"),
                              json_pack("{sssoss*}", "name", stack->stack, "after",
                                        json_from_strv(stack->after), "result", stack->result));
    }
    json_put(object, "partial", report_is_partial(report) ? json_true() : NULL);
    if (report->nodes)
        json_put(object, "nodes", nodes_to_json(report->nodes));
    return object;
}
