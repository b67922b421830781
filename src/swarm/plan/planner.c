/* The state that the passes share, and the helpers that they all call. It calls no pass. */
#include "swarm/plan/planner.h"

static void change_free(void *data)
{
    Change *change = data;
    g_free(change->name);
    json_decref(change->spec);
    json_decref(change->interim);
    if (change->differences)
        g_ptr_array_unref(change->differences);
    g_ptr_array_unref(change->notes);
    g_free(change);
}

static void step_free(void *data)
{
    Step *step = data;
    json_decref(step->spec);
    g_bytes_unref(step->data);
    g_ptr_array_unref(step->after);
    g_free(step);
}

static void service_wait_free(void *data)
{
    ServiceWait *wait = data;
    g_free(wait->service);
    g_free(wait);
}

static void stage_wait_free(void *data)
{
    StageWait *wait = data;
    g_ptr_array_unref(wait->services);
    g_free(wait);
}

StageWait *planner_wait_after(Planner *planner, unsigned stage)
{
    GPtrArray *waits = planner->plan->waits;
    while (waits->len <= stage) {
        StageWait *wait = g_new(StageWait, 1);
        wait->services = g_ptr_array_new_with_free_func(service_wait_free);
        g_ptr_array_add(waits, wait);
    }
    return waits->pdata[stage];
}

ServiceWait *stage_wait_add(StageWait *wait, const char *service, Need need)
{
    const ServiceWait added = {g_strdup(service), need};
    g_ptr_array_add(wait->services, g_memdup2(&added, sizeof added));
    return wait->services->pdata[wait->services->len - 1];
}

Change *planner_add(Planner *planner, Kind kind, Action action, const Wanted *wanted,
                    const json_t *live, json_t *spec)
{
    Change *change = g_new(Change, 1);
    *change = (Change){
        .kind = kind,
        .action = action,
        .name = g_strdup(live ? object_name(live) : wanted_name(wanted)),
        .wanted = wanted,
        .live = live,
        .spec = spec,
        .notes = g_ptr_array_new_with_free_func(g_free),
    };
    g_ptr_array_add(planner->plan->changes, change);
    g_hash_table_insert(planner->changes[kind], change->name, change);
    return change;
}

Change *planner_find(const Planner *planner, Kind kind, const char *name)
{
    return g_hash_table_lookup(planner->changes[kind], name);
}

void change_note(Change *change, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(change->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void planner_refuse_taken(Planner *planner, const Wanted *wanted, const json_t *live,
                          const char *advice)
{
    const char *owner = object_label(live, LABEL_STACK);
    planner_problem(planner, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_NAME_TAKEN), wanted, "",
                    "a %s of this name exists, and belongs to %s%s; %s", kind_name(wanted->kind),
                    *owner ? "the stack " : "no stack", owner, advice);
}

Plan *planner_finish(Planner *planner)
{
    diagnostics_sort(planner->plan->problems);
    history_free(planner->history);
    for (Kind kind = 0; kind < KINDS; kind++)
        g_hash_table_unref(planner->changes[kind]);
    json_decref(planner->unverified);
    json_decref(planner->to_label);
    json_decref(planner->platform_lists);
    json_decref(planner->outcome);
    return planner->plan;
}

Planner planner_start(const Desired *desired, Snapshot *snapshot, const PlanOptions *options)
{
    Plan *plan = g_new(Plan, 1);
    *plan = (Plan){
        .desired = desired,
        .snapshot = snapshot,
        .options = *options,
        .changes = g_ptr_array_new_with_free_func(change_free),
        .steps = g_ptr_array_new_with_free_func(step_free),
        .problems = diagnostics_new(),
        .waits = g_ptr_array_new_with_free_func(stage_wait_free),
        .skipped = json_object(),
        .after = json_object(),
        .images = g_ptr_array_new_with_free_func((GDestroyNotify)image_change_free),
    };
    Planner planner = {
        .plan = plan,
        .desired = desired,
        .snapshot = snapshot,
        .history = history_new(snapshot, desired->stack, plan->problems),
        .unverified = json_object(),
        .to_label = json_object(),
        .platform_lists = json_object(),
        .outcome = json_object(),
    };
    for (Kind kind = 0; kind < KINDS; kind++) {
        planner.changes[kind] = g_hash_table_new(g_str_hash, g_str_equal);
        plan->chosen[kind] = json_object();
    }
    JSON_EACH_MEMBER (name, service, snapshot->objects[KIND_SERVICE])
        json_object_set(planner.outcome, name, json_at(service, "Spec"));
    return planner;
}

const char *planner_image(const Planner *planner, const Wanted *wanted)
{
    return json_text_or(json_object_get(planner->snapshot->built, wanted_name(wanted)), "image",
                        json_text(wanted->spec, PATH_IMAGE));
}

ImageFacts planner_image_facts(const Planner *planner, const Wanted *wanted)
{
    const ImageFacts facts = image_facts_of(planner->snapshot, json_text(wanted->spec, PATH_IMAGE));
    const json_t *built = json_object_get(planner->snapshot->built, wanted_name(wanted));
    return built ? (ImageFacts){.platforms = json_at(built, "platforms"),
                                .has_credentials = facts.has_credentials,
                                .privacy = facts.privacy}
                 : facts;
}

const char *plan_replaced_network(const Planner *planner, const json_t *live)
{
    JSON_EACH (attachment, json_at(live, "Spec." PATH_NETWORKS)) {
        const Change *change = planner_find(planner, KIND_NETWORK, json_text(attachment, "Target"));
        if (change && change->action == ACTION_REPLACE)
            return change->name;
    }
    return NULL;
}

void plan_force_update(json_t *spec)
{
    json_put(spec, PATH_FORCE_UPDATE, json_integer(json_int(spec, PATH_FORCE_UPDATE) + 1));
}

void planner_refuse_unmade(Planner *planner, Kind kind, const Wanted *wanted)
{
    planner_problem(planner, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_NOT_FOUND), wanted, "",
                    "this %s does not exist yet; apply the stack %s too, which makes it",
                    kind_name(kind), wanted->maker);
}
