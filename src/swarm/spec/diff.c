#include "swarm/spec/diff.h"

#include "base/each.h"
#include "swarm/spec/canonical.h"
#include "swarm/spec/constraint.h"
#include "swarm/spec/service.h"

static void difference_free(void *data)
{
    Difference *difference = data;
    g_free(difference->entry);
    json_decref(difference->before);
    json_decref(difference->after);
    g_free(difference);
}

static void compare(GPtrArray *differences, const Field *field, const char *entry, json_t *before,
                    json_t *after)
{
    if (canonical_equal(field, before, after))
        return;
    Difference *difference = g_new(Difference, 1);
    *difference = (Difference){.field = field,
                               .entry = g_strdup(entry),
                               .before = json_incref(before),
                               .after = json_incref(after)};
    g_ptr_array_add(differences, difference);
}

static void compare_entries(GPtrArray *differences, const Field *field, json_t *before,
                            json_t *after)
{
    if (json_same(before, after))
        return;
    json_auto_t *all = json_object();
    json_object_update(all, before);
    json_object_update(all, after);
    json_auto_t *names = json_sorted_keys(all);
    JSON_EACH (name, names) {
        const char *entry = json_string_value(name);
        compare(differences, field, entry, json_object_get(before, entry),
                json_object_get(after, entry));
    }
}

/* The objects that held the last field in two specs. The next field is mostly its sibling. */
typedef struct {
    const char *path;
    size_t length; /* of the path that leads to them, with its dot */
    const json_t *live, *wanted;
} Parents;

static bool is_written_the_same(const char *path, const json_t *live, const json_t *wanted,
                                Parents *parents)
{
    const char *dot = strrchr(path, '.'), *name = dot ? dot + 1 : path;
    size_t length = (size_t)(name - path);
    if (length != parents->length || strncmp(path, parents->path, length) != 0) {
        g_autofree char *parent = g_strndup(path, length);
        *parents = (Parents){path, length, json_at(live, parent), json_at(wanted, parent)};
    }
    return json_same(json_at(parents->live, name), json_at(parents->wanted, name));
}

GPtrArray *spec_diff(Kind kind, const json_t *live, const json_t *wanted)
{
    GPtrArray *differences = g_ptr_array_new_with_free_func(difference_free);
    Parents parents = {"", 0, live, wanted};
    for (const Field *field = fields_of(kind); field->path; field++) {
        if (is_written_the_same(field->path, live, wanted, &parents))
            continue;
        json_auto_t *before = field_canonical(field, live);
        json_auto_t *after = field_canonical(field, wanted);
        if (field_has_entries(field))
            compare_entries(differences, field, before, after);
        else
            compare(differences, field, NULL, before, after);
    }
    return differences;
}

char *difference_key(const Difference *difference)
{
    return g_strjoin("/", difference->field->key, difference->entry, NULL);
}

bool difference_starts_at(const Difference *difference, const json_t *spec)
{
    json_auto_t *canonical = field_canonical(difference->field, spec);
    return json_same(difference->before,
                     difference->entry ? json_object_get(canonical, difference->entry) : canonical);
}

Effect differences_effect(const GPtrArray *differences)
{
    Effect strongest = EFFECT_NONE;
    EACH (const Difference, difference, differences)
        strongest = MAX(strongest, field_effect(difference->field));
    return strongest;
}

bool differences_touch(const GPtrArray *differences, const char *path)
{
    EACH (const Difference, difference, differences)
        if (g_str_equal(difference->field->path, path))
            return true;
    return false;
}

static char *parent_path(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot ? g_strndup(path, (size_t)(dot - path)) : NULL;
}

void spec_copy_path(json_t *spec, const json_t *source, const char *path)
{
    json_t *value = json_deep_copy(json_at(source, path));
    json_put(spec, path, value);
    if (value)
        return;
    g_autofree char *parent = parent_path(path);
    if (parent && json_at(spec, parent) && json_is_blank(json_at(spec, parent)))
        spec_copy_path(spec, NULL, parent);
}

json_t *spec_patch(Kind kind, const json_t *live, const json_t *wanted,
                   const GPtrArray *differences)
{
    json_t *patched = json_deep_copy(live);
    const Field *done = NULL;
    EACH (const Difference, difference, differences)
        if (difference->field != done) {
            done = difference->field;
            spec_copy_path(patched, wanted, done->path);
        }

    for (const Field *field = fields_of(kind); field->path; field++) {
        g_autofree char *parent = field->flags & FIELD_WRITE_OUT ? parent_path(field->path) : NULL;
        if (parent && json_at(patched, parent) && !json_at(patched, field->path))
            json_put(patched, field->path, json_integer(field->default_number));
    }
    return patched;
}

/* The strongest effect of going from the task's template to that of `spec`. */
static Effect template_effect(const json_t *task, const json_t *spec)
{
    json_auto_t *running = json_pack("{sO?}", "TaskTemplate", json_at(task, "Spec"));
    json_auto_t *wanted = json_pack("{sO?}", "TaskTemplate", json_at(spec, "TaskTemplate"));
    if (json_int(running, PATH_FORCE_UPDATE) != json_int(wanted, PATH_FORCE_UPDATE))
        return EFFECT_TASK;
    g_autoptr(GPtrArray) differences = spec_diff(KIND_SERVICE, running, wanted);
    return differences_effect(differences);
}

bool task_differs(const json_t *task, const json_t *spec)
{
    return template_effect(task, spec) == EFFECT_TASK;
}

bool task_is_outdated(const json_t *task, const json_t *spec, const json_t *node)
{
    Effect effect = template_effect(task, spec);
    if (effect == EFFECT_PLACEMENT)
        return !node || !constraints_admit(json_at(spec, PATH_CONSTRAINTS), node);
    return effect == EFFECT_TASK;
}
