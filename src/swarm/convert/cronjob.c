/*
 * Reads the labels of swarm-cronjob as the keys of x-berth that mean the same.
 *
 * The labels are taken off each such service, so a swarm-cronjob that still runs lets go of it.
 */
#include "swarm/convert/internal.h"

#include "base/cron.h"
#include "base/text.h"
#include "document/unread.h"

#define PREFIX "swarm.cronjob."

static const char *label_of(const json_t *labels, const char *label)
{
    return json_text(json_object_get(labels, label), "");
}

/* As Go reads a boolean. */
static bool is_on(const json_t *labels, const char *label)
{
    return g_strv_contains(WORDS("1", "t", "T", "true", "True", "TRUE"), label_of(labels, label));
}

/* Its expression may start with a zone, and then with a field for the second. */
static json_t *read_schedule(const char *text, GError **error)
{
    if (text_is_unread(text))
        return json_pack("{ssss}", "schedule", text, "timezone", text);
    g_autoptr(GRegex) form = g_regex_new(
        "^\\s*(?:(?:CRON_)?TZ=(\\S*)\\s+)?(?:(\\S+)\\s+(?=(?:\\S+\\s+){4}\\S+\\s*$))?(.*)",
        G_REGEX_DOTALL, 0, NULL);
    g_auto(GStrv) parts = g_regex_split(form, text, 0);
    if (g_strv_length(parts) < 4) {
        fail(error, ERROR_INVALID, "it is empty");
        return NULL;
    }
    const char *zone = parts[1], *second = parts[2], *cron = g_strchomp(parts[3]);
    if (second[strspn(second, "0")]) {
        fail(error, ERROR_INVALID, "berth starts a run only on the full minute");
        return NULL;
    }
    g_autoptr(GTimeZone) found = cron_zone(*zone ? zone : "UTC", error);
    return found && cron_parse(cron, &(Cron){0}, error)
               ? json_pack("{ssss*}", "schedule", cron, "timezone", *zone ? zone : NULL)
               : NULL;
}

/* Whatever skip-running says, swarm-cronjob never has two runs at once. */
static json_t *read_options(const json_t *service, const json_t *labels, GError **error)
{
    if (g_str_has_prefix(json_text(service, "deploy.mode"), "global") ||
        g_ascii_strtoll(label_of(labels, PREFIX "replicas"), NULL, 10) > 1) {
        fail(error, ERROR_INVALID, "it has several tasks, and a run of berth's has one");
        return NULL;
    }
    json_t *options = read_schedule(label_of(labels, PREFIX "schedule"), error);
    if (options)
        json_object_update(options, json_at(service, "x-berth"));
    return options;
}

static void adopt(const ComposeModel *model, const char *key, json_t *service,
                  Diagnostics *diagnostics)
{
    const json_t *labels = json_at(service, "deploy.labels");
    if (!is_on(labels, PREFIX "enable"))
        return;
    g_autoptr(GError) error = NULL;
    json_t *options = definition_is_stored_job(service) ? json_incref(json_at(service, "x-berth"))
                                                        : read_options(service, labels, &error);
    if (!options) {
        diagnose_as(
            diagnostics, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_UNSUPPORTED),
            origins_of(model->origins, json_object_get(labels, PREFIX "schedule") ?: labels), NULL,
            "the schedule of %s is left to swarm-cronjob: %s", key, error->message);
        return;
    }
    json_t *others = json_object();
    JSON_EACH_MEMBER (name, value, labels)
        if (!g_str_has_prefix(name, PREFIX))
            json_object_set(others, name, value);
    json_put(service, "x-berth", options);
    json_put(service, "deploy.labels", others);
    json_put(service, "deploy.mode", json_string("replicated-job"));
    json_put(service, "deploy.replicas", NULL);
}

void cronjob_adopt(const ComposeModel *model, Diagnostics *diagnostics)
{
    JSON_EACH_MEMBER (key, service, json_at(model->expanded, "services"))
        adopt(model, key, service, diagnostics);
}
