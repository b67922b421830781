/* A plan without the keys: what could not be read is taken to be as it runs, and is reported. */
#include "swarm/plan/planner.h"

#include "document/unread.h"
#include "swarm/spec/canonical.h"

/* An entry whose name is unread may stand for any of the live ones. */
static json_t *merge_entries(const json_t *wanted, const json_t *live)
{
    json_t *entries = json_object();
    bool open = false;
    JSON_EACH_MEMBER (name, value, wanted) {
        json_t *found = value_is_unread(value) ? json_object_get(live, name) : NULL;
        open |= text_is_unread(name);
        if (!text_is_unread(name))
            json_object_set(entries, name, found ?: value);
    }
    if (open)
        json_object_update_missing(entries, (json_t *)live);
    return entries;
}

static json_t *as_assignments(const json_t *entries)
{
    json_t *list = json_array();
    JSON_EACH_MEMBER (name, value, entries) {
        g_autofree char *assignment = g_strjoin("=", name, json_string_value(value), NULL);
        json_array_append_new(list, json_string(assignment));
    }
    return list;
}

/* Whole fields are among the service's ignored ones, so only entries are left to do. */
void plan_keep_unread(const json_t *live, json_t *spec)
{
    for (const Field *field = fields_of(KIND_SERVICE); field->path; field++) {
        bool is_map = field->type == TYPE_MAP;
        if ((!is_map && field->type != TYPE_ENVIRONMENT) ||
            !value_is_unread(json_at(spec, field->path)))
            continue;
        json_auto_t *wanted = field_canonical(field, spec), *found = field_canonical(field, live);
        json_auto_t *entries = merge_entries(wanted, found);
        json_put(spec, field->path, is_map ? json_incref(entries) : as_assignments(entries));
    }
}

bool plan_depends_on_unread(const Planner *planner, const Wanted *service)
{
    for (Kind kind = 0; kind < KIND_SERVICE; kind++) {
        json_auto_t *uses = json_object();
        service_note_uses(service->spec, kind, uses);
        JSON_EACH_MEMBER (name, user, uses) {
            const Wanted *used = desired_find(planner->desired, kind, name);
            if (used && used->unread)
                return true;
        }
    }
    return service->unread;
}

void plan_warn_of_unread(Planner *planner)
{
    for (Kind kind = 0; kind < KINDS; kind++)
        EACH (const Wanted, wanted, planner->desired->objects[kind]) {
            if (!wanted->unread)
                continue;
            const Change *change = planner_find(planner, kind, wanted_name(wanted));
            g_autofree char *keys = json_join(wanted->unread, ", ");
            planner_problem(planner, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_NOT_COMPARED), wanted, "",
                            "not decrypted, so %s: %s",
                            change && !change->live ? "not checked" : "taken as unchanged", keys);
        }
}
