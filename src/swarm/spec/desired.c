#include "swarm/spec/desired.h"

#include "base/each.h"
#include "base/text.h"
#include "swarm/spec/diff.h"
#include "swarm/spec/service.h"

static void wanted_free(void *data)
{
    Wanted *wanted = data;
    json_decref(wanted->spec);
    g_bytes_unref(wanted->data);
    json_decref(wanted->unread);
    json_decref(wanted->inputs);
    json_decref(wanted->public_variables);
    json_decref(wanted->platform);
    json_decref(wanted->ignored);
    json_decref(wanted->needs);
    json_decref(wanted->docker_cli_spec);
    json_decref(wanted->divergences);
    g_free(wanted);
}

Desired *desired_new(const char *stack, Origins *origins)
{
    Desired *desired = g_new0(Desired, 1);
    desired->stack = g_strdup(stack);
    desired->origins = origins;
    desired->confidential = json_array();
    desired->public_variables = json_array();
    for (Kind kind = 0; kind < KINDS; kind++) {
        desired->objects[kind] = g_ptr_array_new_with_free_func(wanted_free);
        desired->by_name[kind] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        desired->unmanaged[kind] = json_object();
    }
    return desired;
}

void desired_free(Desired *desired)
{
    if (!desired)
        return;
    for (Kind kind = 0; kind < KINDS; kind++) {
        g_ptr_array_unref(desired->objects[kind]);
        g_hash_table_unref(desired->by_name[kind]);
        json_decref(desired->unmanaged[kind]);
    }
    json_decref(desired->confidential);
    g_clear_pointer(&desired->recipes, g_ptr_array_unref);
    json_decref(desired->secret_values);
    json_decref(desired->public_variables);
    origins_free(desired->origins);
    g_free(desired->stack);
    g_free(desired);
}

Wanted *desired_add(Desired *desired, Kind kind, json_t *spec, Position position)
{
    Wanted *wanted = g_new(Wanted, 1);
    *wanted = (Wanted){.kind = kind, .spec = spec, .position = position};
    g_ptr_array_add(desired->objects[kind], wanted);
    g_hash_table_insert(desired->by_name[kind], g_strdup(wanted_name(wanted)), wanted);
    return wanted;
}

Wanted *desired_find(const Desired *desired, Kind kind, const char *name)
{
    return g_hash_table_lookup(desired->by_name[kind], name);
}

Position desired_position(const Desired *desired, const Wanted *wanted, const char *path)
{
    Position position = origins_find(desired->origins, wanted->spec, path);
    return position_is_known(position) ? position : wanted->position;
}

const char *wanted_name(const Wanted *wanted)
{
    return json_text(wanted->spec, "Name");
}

static void keep_only(Desired *desired, Kind kind, const json_t *names)
{
    for (guint i = desired->objects[kind]->len; i-- > 0;) {
        const char *name = wanted_name(desired->objects[kind]->pdata[i]);
        if (json_object_get(names, name))
            continue;
        json_object_set(desired->unmanaged[kind], name, json_true());
        g_hash_table_remove(desired->by_name[kind], name);
        g_ptr_array_remove_index(desired->objects[kind], i);
    }
}

void desired_keep(Desired *desired, const json_t *services)
{
    for (Kind kind = 0; kind < KIND_SERVICE; kind++) {
        json_auto_t *used = json_object();
        JSON_EACH_MEMBER (name, spec, services)
            service_note_uses(spec, kind, used);
        keep_only(desired, kind, used);
    }
    keep_only(desired, KIND_SERVICE, services);
}

bool desired_restrict(Desired *desired, char *const *keys, GError **error)
{
    if (!keys || !*keys)
        return true;
    json_auto_t *services = json_object();
    for (; *keys; keys++) {
        g_autofree char *name = g_strconcat(desired->stack, "_", *keys, NULL);
        const Wanted *service =
            desired_find(desired, KIND_SERVICE, name) ?: desired_find(desired, KIND_SERVICE, *keys);
        if (service) {
            json_object_set(services, wanted_name(service), service->spec);
            continue;
        }
        Guess guess = {.written = *keys};
        EACH (const Wanted, other, desired->objects[KIND_SERVICE])
            guess_consider(&guess, service_key(wanted_name(other), desired->stack));
        g_autofree char *hint = guess_hint(&guess);
        return fail(error, ERROR_INVALID, "the stack has no active service \"%s\"%s", *keys, hint);
    }
    desired_keep(desired, services);
    return true;
}

static bool is_confidential(const Desired *desired, const json_t *value)
{
    JSON_EACH (item, value)
        if (is_confidential(desired, item))
            return true;
    JSON_EACH_MEMBER (key, member, value)
        if (is_confidential(desired, member))
            return true;
    JSON_EACH (text, json_is_string(value) ? desired->confidential : NULL)
        if (json_string_length(text) >= SHORTEST_REDACTED &&
            strstr(json_string_value(value), json_string_value(text)))
            return true;
    return false;
}

json_t *desired_concealed_keys(const Desired *desired, const json_t *spec)
{
    json_t *keys = json_array();
    g_autoptr(GPtrArray) fields =
        json_is_blank(desired->confidential) ? NULL : spec_diff(KIND_SERVICE, NULL, spec);
    EACH (const Difference, field, fields)
        if (field_holds_free_text(field->field) && is_confidential(desired, field->after)) {
            g_autofree char *key = difference_key(field);
            json_array_append_new(keys, json_string(key));
        }
    return keys;
}

static void redact_lines(GString *text, const char *content)
{
    g_auto(GStrv) lines = g_strsplit(content, "\n", -1);
    for (char **line = lines; *line; line++)
        if (strlen(g_strstrip(*line)) >= SHORTEST_REDACTED)
            g_string_replace(text, *line, "(secret)", 0);
}

char *desired_conceal(const Desired *desired, const char *text)
{
    if (!text)
        return NULL;
    GString *result = g_string_new(text);
    JSON_EACH (value, desired->confidential)
        redact_lines(result, json_string_value(value));
    return g_string_free(result, FALSE);
}

void desired_conceal_all(const Desired *desired, Diagnostics *diagnostics)
{
    EACH (Diagnostic, diagnostic, diagnostics->items) {
        g_autofree char *message = diagnostic->message;
        g_autofree char *argument = diagnostic->argument;
        diagnostic->message = desired_conceal(desired, message);
        diagnostic->argument = argument ? desired_conceal(desired, argument) : NULL;
    }
}

char *desired_redact(const Desired *desired, const char *text)
{
    g_autofree char *concealed = desired_conceal(desired, text);
    if (!concealed)
        return NULL;
    GString *result = g_string_new(concealed);
    EACH (const Wanted, secret, desired->objects[KIND_SECRET]) {
        g_autofree char *content = secret->data ? g_strndup(g_bytes_get_data(secret->data, NULL),
                                                            g_bytes_get_size(secret->data))
                                                : NULL;
        redact_lines(result, content ?: "");
    }
    return g_string_free(result, FALSE);
}
