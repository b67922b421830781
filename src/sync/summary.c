/* Plans and problems, cut down to what may be stored, served and sent. */
#include "sync/internal.h"

#include "base/file.h"
#include "base/fingerprint.h"
#include "base/text.h"
#include "swarm/spec/service.h"

enum { CHANGES_KEPT = 20, PROBLEMS_KEPT = 5, MESSAGE_LIMIT = 500 };

static json_t *wanted_content(const Plan *plan, const Wanted *wanted)
{
    const Snapshot *snapshot = plan->snapshot;
    const char *name = wanted_name(wanted);
    const json_t *image = json_object_get(snapshot->images, json_text(wanted->spec, PATH_IMAGE));
    g_autofree char *data =
        wanted->data ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, wanted->data) : NULL;
    return json_pack("[OO?O?O?s?sss]", wanted->spec, wanted->platform, wanted->needs,
                     wanted->ignored, data, json_text(image, "Digest"),
                     json_text(json_object_get(snapshot->built, name), "image"),
                     json_text(json_object_get(snapshot->in_force[wanted->kind], name), ""));
}

/* Secrets go into it, so a plain hash would let anyone who reads the record try guesses. */
char *release_fingerprint(const Plan *plan, const char *like)
{
    json_auto_t *content = json_object();
    for (Kind kind = 0; kind < KINDS; kind++)
        EACH (const Wanted, wanted, plan->desired->objects[kind])
            json_object_set_new(json_ensure_object(content, kind_name(kind)), wanted_name(wanted),
                                wanted_content(plan, wanted));
    char *text = json_format(content, JSON_COMPACT | JSON_SORT_KEYS);
    g_autoptr(GBytes) bytes = g_bytes_new_take(text, strlen(text));
    return fingerprint_new(bytes, like);
}

static json_t *summarize_change(const ReportChange *change)
{
    json_t *fields = json_array(), *notes = json_array();
    EACH (const ReportField, field, change->action == ACTION_CREATE ? NULL : change->fields)
        if (!json_has_text(fields, field->title))
            json_array_append_new(fields, json_string(field->title));
    EACH (const char, note, change->notes)
        json_array_append_new(notes, json_string(note));
    return json_pack("{sssssssoso}", "kind", change->kind, "name", change->name, "action",
                     action_name(change->action), "fields", fields, "notes", notes);
}

json_t *summarize_plan(const Plan *plan)
{
    json_t *changes = json_array();
    g_autoptr(Report) report = plan_has_changes(plan) ? plan_report(plan, DETAIL_USUAL) : NULL;
    /* The services matter most, so they go first. */
    size_t services = 0;
    EACH (const ReportChange, change, report ? report->changes : NULL)
        json_array_insert_new(changes, change->tasks ? services++ : json_array_size(changes),
                              summarize_change(change));
    while (json_array_size(changes) > CHANGES_KEPT)
        json_array_remove(changes, json_array_size(changes) - 1);
    return changes;
}

char *problem_text(const Sync *sync, const Diagnostic *problem)
{
    g_autofree char *place = position_format(problem->position);
    g_autofree char *message = diagnostic_text(problem, sync->options->remedies);
    g_autoptr(GString) text = g_string_new(NULL);
    if (place)
        g_string_append_printf(text, "%s: ", place);
    if (problem->subject && g_strcmp0(problem->subject, problem->stack) != 0)
        g_string_append_printf(text, "%s: ", problem->subject);
    g_string_append(text, message);

    const char *root = checkout_root(sync->checkout);
    if (root) {
        g_autofree char *absolute = g_strconcat(root, "/", NULL);
        g_autofree char *shown = file_display_name(absolute);
        g_string_replace(text, absolute, "", 0);
        if (*shown)
            g_string_replace(text, shown, "", 0);
    }
    return g_utf8_make_valid(text->str, -1);
}

static bool is_error_of(const Diagnostic *problem, const char *stack)
{
    return problem->severity == SEVERITY_ERROR && (!stack || g_strcmp0(problem->stack, stack) == 0);
}

/*
 * Its first line, and a list that this starts. Other lines may be a task's or a build's output,
 * which could have any value in it.
 */
static size_t gist_length(const Diagnostic *problem, const char *text)
{
    size_t first = strcspn(text, "\n");
    bool has_output = problem->code == PROBLEM_ROLLOUT_FAILED || problem->code == PROBLEM_TIMEOUT ||
                      problem->code == PROBLEM_BUILD_FAILED;
    return !has_output && first && text[first - 1] == ':' ? strlen(text) : first;
}

json_t *summarize_problems(const Sync *sync, const Diagnostics *problems, const char *stack)
{
    json_t *list = json_array();
    EACH (const Diagnostic, problem, problems->items) {
        if (!is_error_of(problem, stack) || json_array_size(list) == PROBLEMS_KEPT)
            continue;
        g_autofree char *text = problem_text(sync, problem);
        size_t length = text_fit(text, gist_length(problem, text), MESSAGE_LIMIT);
        json_array_append_new(list, json_pack("{ssss%}", "code", problem_code_name(problem->code),
                                              "message", g_strdelimit(text, "\n", ' '), length));
    }
    return list;
}

void log_details(const Sync *sync, const Diagnostics *problems, const char *stack)
{
    EACH (const Diagnostic, problem, problems->items) {
        g_autofree char *text = is_error_of(problem, stack) ? problem_text(sync, problem) : NULL;
        g_auto(GStrv) lines = g_strsplit(text ? text + gist_length(problem, text) : "", "\n", -1);
        for (guint i = 1; i < g_strv_length(lines); i++)
            sync_log(sync, INFO, stack, "%s", lines[i]);
    }
}

bool problems_are_alike(const json_t *a, const json_t *b)
{
    JSON_EACH (problem, a)
        if (!json_text_is(json_array_get(b, problem_index), "code", json_text(problem, "code")))
            return false;
    return json_array_size(a) == json_array_size(b);
}
