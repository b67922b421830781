#include "cli/progress.h"

#include "base/each.h"
#include "base/text.h"

#include <sys/ioctl.h>

struct Progress {
    const Console *console;
    GHashTable *said; /* the last summary printed, by service */
    bool said_watching;
    int lines_drawn;
};

static const Style state_styles[] = {[ROLLOUT_WAITING] = STYLE_YELLOW,
                                     [ROLLOUT_SETTLED] = STYLE_GREEN,
                                     [ROLLOUT_FAILED] = STYLE_RED};

Progress *progress_new(const Console *console)
{
    Progress *progress = g_new(Progress, 1);
    *progress = (Progress){console, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return progress;
}

void progress_free(Progress *progress)
{
    if (!progress)
        return;
    g_hash_table_unref(progress->said);
    g_free(progress);
}

G_GNUC_PRINTF(4, 5)
static void print_line(const Progress *progress, Style style, const char *word, const char *format,
                       ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    console_print(progress->console, style, "%-8s", word);
    console_print(progress->console, STYLE_PLAIN, "%s", text);
    console_end_line(progress->console);
}

static void on_step_done(const Step *step, void *progress)
{
    static const char *const words[] = {
        [STEP_CREATE] = "created", [STEP_UPDATE] = "updated", [STEP_REMOVE] = "removed"};
    ((Progress *)progress)->lines_drawn = 0; /* what was drawn stays, above this line */
    print_line(progress, STYLE_DIM, words[step->type], "%s %s", kind_name(step->kind),
               step_name(step));
}

static void on_waiting_for(const char *what, void *progress)
{
    ((Progress *)progress)->lines_drawn = 0;
    print_line(progress, STYLE_YELLOW, "waiting", "for %s", what);
}

static void print_changes(Progress *progress, const GPtrArray *rollouts, int64_t watch_left)
{
    EACH (const Rollout, rollout, rollouts) {
        char *line = g_strconcat(rollout_state_name(rollout->state), rollout->summary, NULL);
        if (g_strcmp0(line, g_hash_table_lookup(progress->said, rollout->name)) != 0)
            print_line(progress, state_styles[rollout->state], rollout_state_name(rollout->state),
                       "%s: %s", rollout->name, rollout->summary);
        g_hash_table_insert(progress->said, g_strdup(rollout->name), line);
    }
    if (watch_left && !progress->said_watching)
        on_waiting_for("the new tasks to stay up", progress);
    progress->said_watching = watch_left > 0;
}

/* Lines must not wrap or scroll, or the cursor could not go back over them. */
static void redraw(Progress *progress, const GPtrArray *rollouts, int64_t watch_left)
{
    FILE *file = progress->console->file;
    struct winsize size = {0};
    (void)ioctl(fileno(file), TIOCGWINSZ, &size);
    guint room = (guint)MAX((size.ws_row ?: 24) - 3, 1);
    int width = MAX((size.ws_col ?: 80) - 9, 1);
    if (progress->lines_drawn)
        fprintf(file, "\033[%dA\033[J", progress->lines_drawn);

    guint shown = 0;
    EACH (const Rollout, rollout, rollouts) {
        if (shown == room || (rollouts->len > room && rollout->state == ROLLOUT_SETTLED))
            continue;
        g_autofree char *line = g_strdup_printf("%s: %s", rollout->name, rollout->summary);
        print_line(progress, state_styles[rollout->state], rollout_state_name(rollout->state),
                   "%.*s", width, line);
        shown++;
    }
    progress->lines_drawn = (int)shown + (shown < rollouts->len) + (watch_left > 0);
    if (shown < rollouts->len)
        print_line(progress, STYLE_DIM, "and", "%u more service%s", rollouts->len - shown,
                   plural(rollouts->len - shown));
    if (watch_left)
        print_line(progress, STYLE_YELLOW, "waiting", "%ds for the new tasks to stay up",
                   (int)(watch_left / SECOND) + 1);
}

static void on_observed(const GPtrArray *rollouts, int64_t watch_left, void *data)
{
    Progress *progress = data;
    (progress->console->terminal ? redraw : print_changes)(progress, rollouts, watch_left);
}

Observer progress_observer(Progress *progress)
{
    return (Observer){on_step_done, on_waiting_for, on_observed, progress};
}
