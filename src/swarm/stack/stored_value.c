#include "swarm/stack/stored_value.h"

#include "docker/errors.h"
#include "swarm/spec/object.h"

/* Each conflict is another writer's success, and as many stacks as this may end together. */
enum { CONFLICTS_TOLERATED = 64, FAILURES_TOLERATED = 2 };

/* Sets `config` to NULL if there is none. */
static bool read_config(Engine *engine, const char *name, json_t **config, GError **error)
{
    g_autofree char *path = engine_path("configs", name, NULL);
    g_autoptr(GError) cause = NULL;
    *config = engine_call(engine, &(EngineRequest){.path = path, .urgent = true}, &cause);
    return !cause || cause->code == ERROR_NOT_FOUND ||
           fail_from(error, cause, "%s", cause->message);
}

static bool write_config(Engine *engine, const StoredEdit *edit, const json_t *config,
                         const json_t *value, GError **error)
{
    g_autofree char *text = json_format(value, JSON_COMPACT);
    json_auto_t *spec = json_pack("{sss{ssss}}", "Name", edit->name, "Labels", LABEL_FORMAT,
                                  LABELS_FORMAT, edit->label, text);
    if (!config)
        json_put(spec, "Data", json_string("Cg==")); /* a config cannot be empty */
    g_autofree char *path =
        config ? engine_update_path("configs", object_id(config), object_version(config))
               : g_strdup("/configs/create");
    json_auto_t *reply =
        engine_call(engine, &(EngineRequest){"POST", path, spec, .urgent = true}, error);
    return reply != NULL;
}

static json_t *value_in(const StoredEdit *edit, const json_t *config, GError **error)
{
    const char *text = object_label(config, edit->label);
    json_auto_t *value = json_loads(text, 0, NULL);
    if (config && !*text)
        fail_as(error, ERROR_REFUSED, DIAGNOSIS(PROBLEM_NAME_TAKEN),
                "berth needs the name %s, which another config has", edit->name);
    else if (json_int(value, "format") > edit->format)
        fail_as(error, ERROR_REFUSED, DIAGNOSIS(PROBLEM_UNSUPPORTED),
                "the config %s was written by a newer berth; upgrade this one", edit->name);
    else
        return json_is_object(value) ? json_incref(value) : json_object();
    return NULL;
}

bool stored_value_update(Engine *engine, const StoredEdit *edit, json_t **before, json_t **after,
                         GError **error)
{
    json_auto_t *old = NULL, *new = NULL;
    for (unsigned conflicts = 0, failures = 0;;) {
        json_auto_t *config = NULL;
        json_auto_t *found =
            read_config(engine, edit->name, &config, error) ? value_in(edit, config, error) : NULL;
        if (!found)
            return false;
        if (failures && json_same(found, new))
            break; /* only the reply was lost */
        json_replace(&old, json_incref(found));
        json_replace(&new, json_deep_copy(found));
        edit->edit(new, edit->data);

        g_autoptr(GError) cause = NULL;
        if (json_same(old, new) || write_config(engine, edit, config, new, &cause))
            break;
        bool conflict = engine_error_has(cause, CAUSE_OUT_OF_SEQUENCE | CAUSE_ALREADY_EXISTS);
        if (conflict ? ++conflicts > CONFLICTS_TOLERATED : ++failures > FAILURES_TOLERATED)
            return fail_from(error, cause, "cannot write the config %s: %s", edit->name,
                             cause->message);
    }
    if (before)
        *before = g_steal_pointer(&old);
    if (after)
        *after = g_steal_pointer(&new);
    return true;
}
