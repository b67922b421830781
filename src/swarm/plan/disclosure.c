#include "swarm/plan/disclosure.h"

#include "base/bytes.h"
#include "base/each.h"
#include "base/text_set.h"
#include "swarm/spec/canonical.h"
#include "swarm/spec/service.h"

/* All but `plan` are made on first use, since most reports ask nothing. */
struct Disclosure {
    const Plan *plan;
    TextSet *long_texts; /* of the private ones, those that do not appear by chance */
    TextSet *all_texts;  /* for values that variables were put into */
    History *history;
    Diagnostics *ignored; /* the plan has reported damaged records */
    json_t *versions;     /* of the stack's configs */
};

Disclosure *disclosure_new(const Plan *plan)
{
    return g_memdup2(&(Disclosure){plan}, sizeof(Disclosure));
}

void disclosure_free(Disclosure *disclosure)
{
    if (!disclosure)
        return;
    text_set_free(disclosure->long_texts);
    text_set_free(disclosure->all_texts);
    history_free(disclosure->history);
    diagnostics_free(disclosure->ignored);
    json_decref(disclosure->versions);
    g_free(disclosure);
}

/* Among several lines, a short one such as "}" is no secret. */
static void add_lines(GPtrArray *texts, const char *text, size_t size)
{
    g_autofree char *content = g_strstrip(g_strndup(size ? text : "", size));
    g_auto(GStrv) lines = g_strsplit_set(content, "\n", -1);
    for (char **line = lines; *line; line++)
        if (strlen(g_strstrip(*line)) >= SHORTEST_REDACTED || !lines[1])
            g_ptr_array_add(texts, g_strdup(*line));
}

static void prepare(Disclosure *disclosure)
{
    if (disclosure->history)
        return;
    const Plan *plan = disclosure->plan;
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    JSON_EACH (value, plan->desired->confidential)
        add_lines(texts, json_string_value(value), json_string_length(value));
    JSON_EACH (value, plan->desired->secret_values)
        add_lines(texts, json_string_value(value), json_string_length(value));
    EACH (const Wanted, secret, plan->desired->objects[KIND_SECRET])
        if (secret->data)
            add_lines(texts, g_bytes_get_data(secret->data, NULL), g_bytes_get_size(secret->data));
    disclosure->long_texts = text_set_new(texts, SHORTEST_REDACTED);
    disclosure->all_texts = text_set_new(texts, 1);
    disclosure->ignored = diagnostics_new();
    disclosure->history = history_new(plan->snapshot, plan->desired->stack, disclosure->ignored);
    disclosure->versions = snapshot_versions(plan->snapshot, KIND_CONFIG, plan->desired->stack);
}

static bool value_is_private(const Disclosure *disclosure, const json_t *value)
{
    JSON_EACH (item, value)
        if (value_is_private(disclosure, item))
            return true;
    JSON_EACH_MEMBER (key, member, value)
        if (value_is_private(disclosure, member))
            return true;
    return text_set_occurs_in(disclosure->all_texts, json_string_value(value),
                              json_string_length(value));
}

static bool content_is_private(const Disclosure *disclosure, GBytes *content)
{
    return text_set_occurs_in(disclosure->long_texts, g_bytes_get_data(content, NULL),
                              g_bytes_get_size(content));
}

static bool config_is_private(const Disclosure *disclosure, const Wanted *config)
{
    return config->decrypted || value_is_private(disclosure, config->inputs) ||
           content_is_private(disclosure, config->data);
}

static const json_t *recorded(const Disclosure *disclosure, Revision *revision, const char *path,
                              const char *name)
{
    return json_object_get(json_at(history_summary(disclosure->history, revision), path), name);
}

static bool variable_was_private(const Disclosure *disclosure, const char *service,
                                 const char *name)
{
    EACH (Revision, revision, disclosure->history->revisions)
        if (json_has_text(recorded(disclosure, revision, "private.variables", service), name))
            return true;
    return false;
}

static bool matches_any(const json_t *patterns, const char *name)
{
    JSON_EACH (pattern, patterns)
        if (g_pattern_match_simple(json_text(pattern, ""), name))
            return true;
    return false;
}

bool disclosure_shows_variable(Disclosure *disclosure, const Change *change,
                               const Difference *difference)
{
    const char *name = difference->entry;
    if (difference->field->type != TYPE_ENVIRONMENT ||
        !(matches_any(disclosure->plan->desired->public_variables, name) ||
          (change->wanted && matches_any(change->wanted->public_variables, name))))
        return false;
    prepare(disclosure);
    return !value_is_private(disclosure, difference->before) &&
           !value_is_private(disclosure, difference->after) &&
           !variable_was_private(disclosure, change->name, name);
}

typedef enum { PAST_UNKNOWN, PAST_PLAIN, PAST_PRIVATE } Past;

static Past past_of_config(const Disclosure *disclosure, const json_t *live)
{
    Past past = PAST_UNKNOWN;
    EACH (Revision, revision, disclosure->history->revisions) {
        const json_t *private =
            recorded(disclosure, revision, "private.configs", object_name(live));
        if (json_is_true(private))
            return PAST_PRIVATE;
        if (private && !past &&
            history_compare(disclosure->history, revision, KIND_CONFIG, live) == MATCHES)
            past = PAST_PLAIN;
    }
    return past;
}

ReportDiff *disclosure_diff(Disclosure *disclosure, const Change *change)
{
    prepare(disclosure);
    const Wanted *config = change->wanted;
    if (config->unread)
        return report_diff_withheld("lines not shown: it was not decrypted");
    if (config_is_private(disclosure, config))
        return report_diff_withheld("lines not shown: it holds a secret, or what was decrypted");

    const json_t *live =
        snapshot_version_in_use(disclosure->plan->snapshot, KIND_CONFIG,
                                json_object_get(disclosure->versions, change->name));
    g_autoptr(GBytes) before = bytes_from_base64(json_text(live, "Spec.Data"));
    Past past = live ? past_of_config(disclosure, live) : PAST_PLAIN;
    if (past == PAST_PRIVATE || content_is_private(disclosure, before))
        return report_diff_withheld(
            "lines not shown: its live version holds a secret, or what was decrypted");

    ReportDiff *diff = report_diff_new(before, config->data, past == PAST_UNKNOWN);
    if (past == PAST_UNKNOWN && diff->lines->len)
        diff->note = g_strdup(
            "removed lines are hidden: no record says that the live version has no secret");
    return diff;
}

/* Where the files do not give the spec, as in a rollback, what the records say still holds. */
static json_t *private_variables(const Disclosure *disclosure, const char *service,
                                 const json_t *spec)
{
    const Wanted *wanted = desired_find(disclosure->plan->desired, KIND_SERVICE, service);
    bool from_files = wanted && !wanted->exact && !json_has_text(wanted->ignored, "environment");
    json_t *names = json_array();
    for (const Field *field = fields_of(KIND_SERVICE); field->path; field++) {
        json_auto_t *values = field->type == TYPE_ENVIRONMENT ? field_canonical(field, spec) : NULL;
        JSON_EACH_MEMBER (name, value, values)
            if (value_is_private(disclosure, value) ||
                (!from_files && variable_was_private(disclosure, service, name)))
                json_array_append_new(names, json_string(name));
    }
    return names;
}

void disclosure_record(Disclosure *disclosure, json_t *record)
{
    prepare(disclosure);
    const Plan *plan = disclosure->plan;
    json_t *private = json_ensure_object(record, "private");
    EACH (const Wanted, config, plan->desired->objects[KIND_CONFIG]) {
        const char *version =
            json_string_value(json_object_get(plan->chosen[KIND_CONFIG], wanted_name(config)));
        if (config->data && version)
            json_object_set_new(json_ensure_object(private, "configs"), version,
                                json_boolean(config_is_private(disclosure, config)));
    }
    JSON_EACH_MEMBER (service, spec, json_at(record, "wanted.services")) {
        json_auto_t *names = private_variables(disclosure, service, spec);
        if (!json_is_blank(names))
            json_object_set(json_ensure_object(private, "variables"), service, names);
    }
}
