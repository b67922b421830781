#include "cli/plan_output.h"
#include "cli/stack_command.h"
#include "cli/table.h"
#include "report/text.h"
#include "swarm/spec/service.h"
#include "swarm/stack/inspect.h"
#include "swarm/stack/revisions.h"

#include <inttypes.h>

enum { CHANGES_LISTED = 5, IMAGES_LISTED = 3, SHORT_COMMIT = 10, MESSAGE_SHOWN = 60 };

static char *summarize(const json_t *revision, const char *stack)
{
    const json_t *changes = json_at(revision, "changes");
    GString *text = g_string_new(json_text(revision, "cause"));
    JSON_EACH (change, changes)
        if (change_index < CHANGES_LISTED)
            g_string_append_printf(text, "%s %s%s", change_index ? "" : ":",
                                   action_sign(json_text(change, "action")),
                                   service_key(json_text(change, "name"), stack));
    if (json_array_size(changes) > CHANGES_LISTED)
        g_string_append_printf(text, " and %zu more", json_array_size(changes) - CHANGES_LISTED);
    return g_string_free(text, FALSE);
}

/* "shop:1.4, nginx:1.27": the last part of each name, and the tag. */
static char *list_images(const json_t *revision)
{
    json_auto_t *all = json_array();
    JSON_EACH_MEMBER (service, image, json_at(revision, "images")) {
        const char *reference = json_text(image, ""), *slash = strrchr(reference, '/');
        const char *name = slash ? slash + 1 : reference;
        json_array_append_new(all, json_stringn(name, strcspn(name, "@")));
    }
    json_auto_t *images = json_sorted_set(all);
    GString *text = g_string_new(json_is_blank(images) ? NO_CELL : "");
    JSON_EACH (image, images)
        if (image_index < IMAGES_LISTED)
            g_string_append_printf(text, "%s%s", image_index ? ", " : "", json_text(image, ""));
    if (json_array_size(images) > IMAGES_LISTED)
        g_string_append_printf(text, " and %zu more", json_array_size(images) - IMAGES_LISTED);
    return g_string_free(text, FALSE);
}

static char *first_characters(const char *text, size_t size, long count)
{
    return g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, (gssize)size), count));
}

static char *short_commit(const json_t *revision)
{
    const char *commit = json_text_or(revision, "commit", NO_CELL);
    g_autofree char *start = first_characters(commit, strlen(commit), SHORT_COMMIT);
    return g_strconcat(start, json_flag(revision, "dirty") ? "-dirty" : "", NULL);
}

static char *short_message(const json_t *revision)
{
    const char *message = json_text_or(revision, "message", NO_CELL);
    g_autofree char *start = first_characters(message, strcspn(message, "\r\n"), MESSAGE_SHOWN);
    const char *rest = message + strlen(start);
    return g_strconcat(start, rest[strspn(rest, "\r\n")] ? "..." : "", NULL);
}

static char *time_of(const json_t *revision)
{
    const char *time = json_text(revision, "time");
    return g_strdelimit(g_strndup(time, strcspn(time, ".Z")), "T", ' ');
}

static void print_revisions(const Console *console, const json_t *history)
{
    json_auto_t *rows = table_new("STACK", "REVISION", "TIME (UTC)", "BY", "OUTCOME", "COMMIT",
                                  "IMAGES", "WHAT", "MESSAGE");
    JSON_EACH (revision, json_at(history, "revisions")) {
        g_autofree char *number = g_strdup_printf("%" PRId64, json_int(revision, "revision"));
        g_autofree char *time = time_of(revision);
        g_autofree char *commit = short_commit(revision);
        g_autofree char *images = list_images(revision);
        g_autofree char *what =
            summarize(revision, json_text_or(revision, "stack", json_text(history, "stack")));
        g_autofree char *message = short_message(revision);
        table_add(rows, json_text_or(revision, "stack", NO_CELL), number, time,
                  json_text(revision, "author"), json_text(revision, "outcome"), commit, images,
                  what, message);
    }
    table_drop_empty_columns(rows);
    table_print(console, rows);
}

/* Each line of `text`, of which only the first has the title. */
static void print_fact(const Console *console, const char *title, const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", -1);
    for (char **line = lines; *line; line++) {
        console_print(console, STYLE_BOLD, "%-10s", line == lines ? title : "");
        console_print(console, STYLE_PLAIN, "%s", *line);
        console_end_line(console);
    }
}

static void print_revision(const Console *console, const json_t *revision, const Report *report)
{
    g_autofree char *name = g_strdup_printf("%" PRId64 " of %s", json_int(revision, "revision"),
                                            json_text(revision, "stack"));
    g_autofree char *time = time_of(revision);
    g_autofree char *in_utc = g_strconcat(time, " UTC", NULL);
    g_autofree char *commit =
        g_strconcat(json_text(revision, "commit"),
                    json_flag(revision, "dirty") ? ", with uncommitted changes" : "", NULL);
    print_fact(console, "Revision", name);
    print_fact(console, "Time", in_utc);
    print_fact(console, "By", json_text(revision, "author"));
    print_fact(console, "Cause", json_text(revision, "cause"));
    print_fact(console, "Outcome", json_text(revision, "outcome"));
    print_fact(console, "Commit", commit);
    print_fact(console, "Message", json_text(revision, "message"));
    console_end_line(console);
    plan_print_changes(console, report);
}

/* `report` is set for --show. */
static json_t *read_history(const StackCommand *command, Report **report, GError **error)
{
    const Options *options = command->invocation->options;
    json_auto_t *names = stack_command_names(command);
    g_autoptr(Snapshot) cluster = stacks_read(command->engine, &(StackChoice){names}, 0, error);
    if (!cluster)
        return NULL;
    if (!command->invocation->stack || json_array_size(names) > 1)
        return stacks_history(cluster, names, command->found);

    const char *stack = json_text(json_array_get(names, 0), "");
    if (!stack_check_exists(cluster, stack, error))
        return NULL;
    return options->show ? stack_revision(cluster, stack, g_ascii_strtoll(options->show, NULL, 10),
                                          options->show_env, report, error)
                         : stack_history(cluster, stack, command->found);
}

ExitStatus verb_history(const Invocation *invocation)
{
    g_auto(StackCommand) command = stack_command_new(invocation);
    g_autoptr(GError) error = NULL;
    if (invocation->options->show && (!invocation->stack || invocation->operands[1]))
        fail(&error, ERROR_INVALID, "--show is about one stack; give its name");
    if (!stack_command_report(&command, error) || !stack_command_need_names(&command) ||
        !stack_command_connect(&command))
        return EXIT_FAILED;

    g_autoptr(Report) report = NULL;
    json_auto_t *history = read_history(&command, &report, &error);
    if (!stack_command_report(&command, error))
        return EXIT_FAILED;
    if (invocation->options->json)
        console_print_json(&invocation->out, history);
    else if (report)
        print_revision(&invocation->out, history, report);
    else
        print_revisions(&invocation->out, history);
    return EXIT_DONE;
}
