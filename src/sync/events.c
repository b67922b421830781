/* From a change of the record to log lines and notifications. */
#include "sync/internal.h"

enum { CHANGES_NAMED = 5, SHORT_COMMIT = 12 };

typedef struct {
    const char *name; /* for the notification; NULL for what is only logged */
    const Severity *severity;
    const char *phrase;
} Event;

/* clang-format off */
static const Event
    applying = {NULL, INFO, "applying"},
    applied = {"applied", INFO, "applied"},
    mended = {"drifted", WARNING, "had drifted, and was mended"},
    differs = {"drifted", WARNING, "differs from the repository"},
    matches = {"recovered", INFO, "matches the repository again"},
    held = {NULL, INFO, "is held, so it is not synced"},
    blocked = {NULL, WARNING, "is held back"},
    taken_back = {"failed", ERROR, "failed, and was taken back"},
    not_taken_back = {"failed", ERROR, "failed, and could not be taken back"},
    not_built = {"failed", ERROR, "could not be built"},
    refused = {"failed", ERROR, "cannot be applied"},
    invalid = {"failed", ERROR, "does not load"},
    unhealthy = {"unhealthy", ERROR, "is not healthy"},
    healthy = {"recovered", INFO, "is healthy again"},
    stuck = {"failed", ERROR, "cannot sync"},
    unstuck = {"recovered", INFO, "syncs again"};
/* clang-format on */

static void append_plan(GString *text, const json_t *plan)
{
    JSON_EACH (change, plan) {
        if (change_index == CHANGES_NAMED) {
            g_string_append(text, "; and more");
            return;
        }
        g_autofree char *fields = json_join(json_at(change, "fields"), ", ");
        g_string_append_printf(text, "%s %s %s %s", change_index ? ";" : ":",
                               json_text(change, "action"), json_text(change, "kind"),
                               json_text(change, "name"));
        if (*fields)
            g_string_append_printf(text, " (%s)", fields);
    }
}

/* Slack and its like read these three as the start of a link or a mention. */
static char *escaped_for_chat(const char *text)
{
    GString *escaped = g_string_new(text);
    g_string_replace(escaped, "&", "&amp;", 0);
    g_string_replace(escaped, "<", "&lt;", 0);
    g_string_replace(escaped, ">", "&gt;", 0);
    return g_string_free(escaped, FALSE);
}

typedef struct {
    const char *stack, *commit; /* may be NULL */
    json_t *plan, *problems;    /* likewise */
} Details;

static void notify(Sync *sync, const Event *event, const Details *details, const char *sentence)
{
    const char *project = json_text_or(sync->target, "project", NULL);
    const char *environment = sync->options->environment;
    g_autofree char *whose = g_strjoin("/", project ?: sync->repository, environment, NULL);
    g_autofree char *text = g_strdup_printf("[%s] %s%s%s", whose, details->stack ?: "",
                                            details->stack ? ": " : "", sentence);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *escaped = escaped_for_chat(valid);
    notifier_send(sync->notifier,
                  json_pack("{sissssss?ss?ss?ss?soso}", "format", 1, "event", event->name, "text",
                            escaped, "project", project, "environment", environment, "stack",
                            details->stack, "commit", details->commit, "plan",
                            json_deep_copy(details->plan) ?: json_array(), "problems",
                            json_deep_copy(details->problems) ?: json_array()));
}

static void tell(Sync *sync, const Event *event, const Details *details)
{
    g_autoptr(GString) text = g_string_new(event->phrase);
    if (details->commit)
        g_string_append_printf(text, " at %.*s", SHORT_COMMIT, details->commit);
    JSON_EACH (problem, details->problems)
        g_string_append_printf(text, "%s %s", problem_index ? ";" : ":",
                               json_text(problem, "message"));
    if (json_is_blank(details->problems))
        append_plan(text, details->plan);
    sync_log(sync, event->severity, details->stack, "%s", text->str);
    if (event->name)
        notify(sync, event, details, text->str);
}

static const Event *failure_event(const json_t *before, const json_t *entry)
{
    if (state_of(before) == STATE_APPLYING)
        return json_flag(entry, "failure.stands") ? &not_taken_back : &taken_back;
    return json_same(json_at(before, "failure"), json_at(entry, "failure")) ? NULL : &not_built;
}

/* `entry` is NULL for a stack that is gone. */
static const Event *success_event(const Sync *sync, const json_t *before, const json_t *entry)
{
    StackState was = state_of(before);
    if (was == STATE_APPLYING)
        return json_flag(before, "drifted") ? &mended : &applied;
    bool was_told = was > STATE_BLOCKED || (was == STATE_DIFFERS && sync->options->report_only);
    return before && entry && was_told ? &matches : NULL;
}

static const Event *state_event(const Sync *sync, const json_t *before, const json_t *entry)
{
    static const Event *const on_entering[] = {
        [STATE_APPLYING] = &applying, [STATE_HELD] = &held,       [STATE_BLOCKED] = &blocked,
        [STATE_REFUSED] = &refused,   [STATE_INVALID] = &invalid,
    };
    StackState state = entry ? state_of(entry) : STATE_SYNCED;
    if (state == STATE_FAILED)
        return failure_event(before, entry);
    if (before && state_of(before) == state &&
        problems_are_alike(json_at(before, "problems"), json_at(entry, "problems")))
        return NULL;
    if (state == STATE_SYNCED)
        return success_event(sync, before, entry);
    return state == STATE_DIFFERS && sync->options->report_only ? &differs : on_entering[state];
}

static void tell_of_stack(Sync *sync, const char *stack, const json_t *before, const json_t *entry)
{
    const Event *event = state_event(sync, before, entry);
    const json_t *planned = event == &applied || event == &mended ? before
                            : event == &held                      ? NULL
                                                                  : entry;
    if (event)
        tell(sync, event,
             &(Details){stack, json_text_or(entry ?: before, "commit_tried", NULL),
                        json_at(planned, "plan"), json_at(entry, "problems")});

    json_t *trouble = json_at(entry, "unhealthy");
    if (entry && !trouble != !json_at(before, "unhealthy"))
        tell(sync, trouble ? &unhealthy : &healthy, &(Details){stack, .problems = trouble});
}

void tell_of_stacks(Sync *sync, const json_t *before, const json_t *after)
{
    JSON_EACH_MEMBER (stack, entry, json_at(after, "stacks"))
        tell_of_stack(sync, stack, entry_of(before, stack), entry);
    JSON_EACH_MEMBER (stack, entry, json_at(before, "stacks"))
        if (!entry_of(after, stack))
            tell_of_stack(sync, stack, entry, NULL);
}

/* An outage shows as one fault and then as another, and is still one outage. */
void tell_of_problems(Sync *sync, const json_t *before, const json_t *after)
{
    if (json_is_blank(before) != json_is_blank(after))
        tell(sync, json_is_blank(after) ? &unstuck : &stuck,
             &(Details){.problems = (json_t *)after});
    else if (!problems_are_alike(before, after))
        tell(sync, &(Event){NULL, stuck.severity, stuck.phrase},
             &(Details){.problems = (json_t *)after});
}
