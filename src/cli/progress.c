#include "cli/progress.h"

#include "base/each.h"
#include "base/text.h"

#include <sys/ioctl.h>

typedef struct {
    RolloutState state;
    const char *word; /* static */
    char *text;
} Line;

/* What was last seen of a stack that is rolling out, or of a build. */
typedef struct {
    char *stack;
    GPtrArray *lines;
    int64_t watch_left;
} Seen;

struct Progress {
    const Console *console;
    bool names_stacks;
    GPtrArray *stacks; /* of Seen */
    GHashTable *said;  /* the last line printed, by service */
    int lines_drawn;
};

static const Style state_styles[] = {[ROLLOUT_WAITING] = STYLE_YELLOW,
                                     [ROLLOUT_SETTLED] = STYLE_GREEN,
                                     [ROLLOUT_FAILED] = STYLE_RED};

static void line_free(void *data)
{
    g_free(((Line *)data)->text);
    g_free(data);
}

static void seen_free(void *data)
{
    Seen *seen = data;
    g_free(seen->stack);
    g_ptr_array_unref(seen->lines);
    g_free(seen);
}

Progress *progress_new(const Console *console)
{
    Progress *progress = g_new(Progress, 1);
    *progress = (Progress){console, .stacks = g_ptr_array_new_with_free_func(seen_free),
                           .said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return progress;
}

void progress_free(Progress *progress)
{
    if (!progress)
        return;
    g_ptr_array_unref(progress->stacks);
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

void progress_name_stacks(Progress *progress)
{
    progress->names_stacks = true;
}

static void erase(Progress *progress)
{
    if (progress->lines_drawn)
        fprintf(progress->console->file, "\033[%dA\033[J", progress->lines_drawn);
    progress->lines_drawn = 0;
}

/* Returns how many lines it took. They must not wrap or scroll, or they could not be erased. */
static int draw(const Progress *progress, Seen *const *stacks, guint count)
{
    struct winsize size = {0};
    (void)ioctl(fileno(progress->console->file), TIOCGWINSZ, &size);
    guint room = (guint)MAX((size.ws_row ?: 24) - 3, 1), total = 0, shown = 0;
    int width = MAX((size.ws_col ?: 80) - 9, 1);
    int64_t watch_left = 0;
    for (guint i = 0; i < count; i++) {
        total += stacks[i]->lines->len;
        watch_left = MAX(watch_left, stacks[i]->watch_left);
    }
    for (guint i = 0; i < count; i++)
        EACH (const Line, line, stacks[i]->lines) {
            if (shown == room || (total > room && line->state == ROLLOUT_SETTLED))
                continue;
            print_line(progress, state_styles[line->state], line->word, "%.*s", width, line->text);
            shown++;
        }
    if (shown < total)
        print_line(progress, STYLE_DIM, "and", "%u more service%s", total - shown,
                   plural(total - shown));
    if (watch_left)
        print_line(progress, STYLE_YELLOW, "waiting", "%ds for the new tasks to stay up",
                   (int)(watch_left / SECOND) + 1);
    return (int)shown + (shown < total) + (watch_left > 0);
}

static void redraw(Progress *progress)
{
    erase(progress);
    if (progress->console->terminal)
        progress->lines_drawn =
            draw(progress, (Seen **)progress->stacks->pdata, progress->stacks->len);
}

static void on_step_done(const Step *step, void *progress)
{
    static const char *const words[] = {
        [STEP_CREATE] = "created", [STEP_UPDATE] = "updated", [STEP_REMOVE] = "removed"};
    erase(progress);
    print_line(progress, STYLE_DIM, words[step->type], "%s %s", kind_name(step->kind),
               step_name(step));
    redraw(progress);
}

static void on_waiting_for(const char *what, void *progress)
{
    erase(progress);
    print_line(progress, STYLE_YELLOW, "waiting", "for %s", what);
    redraw(progress);
}

static Seen *find_stack(const Progress *progress, const char *stack)
{
    EACH (Seen, seen, progress->stacks)
        if (g_str_equal(seen->stack, stack))
            return seen;
    return NULL;
}

static Seen *ensure_stack(const Progress *progress, const char *stack)
{
    Seen *seen = find_stack(progress, stack);
    if (!seen) {
        seen = g_new(Seen, 1);
        *seen = (Seen){g_strdup(stack), g_ptr_array_new_with_free_func(line_free)};
        g_ptr_array_add(progress->stacks, seen);
    }
    return seen;
}

static void print_changes(const Progress *progress, const Seen *before, const GPtrArray *rollouts,
                          int64_t watch_left)
{
    EACH (const Rollout, rollout, rollouts) {
        char *line = g_strconcat(rollout_state_name(rollout->state), rollout->summary, NULL);
        if (g_strcmp0(line, g_hash_table_lookup(progress->said, rollout->name)) != 0)
            print_line(progress, state_styles[rollout->state], rollout_state_name(rollout->state),
                       "%s: %s", rollout->name, rollout->summary);
        g_hash_table_insert(progress->said, g_strdup(rollout->name), line);
    }
    if (watch_left && !before->watch_left)
        print_line(progress, STYLE_YELLOW, "waiting", "for the new tasks%s%s to stay up",
                   progress->names_stacks ? " of " : "",
                   progress->names_stacks ? before->stack : "");
}

static void on_observed(const char *stack, const GPtrArray *rollouts, int64_t watch_left,
                        void *data)
{
    Progress *progress = data;
    Seen *seen = ensure_stack(progress, stack);
    if (!progress->console->terminal)
        print_changes(progress, seen, rollouts, watch_left);

    seen->watch_left = watch_left;
    g_ptr_array_set_size(seen->lines, 0);
    EACH (const Rollout, rollout, rollouts) {
        const Line line = {rollout->state, rollout_state_name(rollout->state),
                           g_strdup_printf("%s: %s", rollout->name, rollout->summary)};
        g_ptr_array_add(seen->lines, g_memdup2(&line, sizeof line));
    }
    redraw(progress);
}

void progress_end(Progress *progress, const char *stack)
{
    Seen *seen = find_stack(progress, stack);
    erase(progress);
    if (seen && progress->console->terminal)
        draw(progress, &seen, 1);
    g_ptr_array_remove(progress->stacks, seen);
}

Observer progress_observer(Progress *progress)
{
    return (Observer){on_step_done, on_waiting_for, on_observed, progress};
}

static void on_build_line(const Build *build, const char *text, void *data)
{
    Progress *progress = data;
    if (!progress->console->terminal) {
        console_print(progress->console, STYLE_DIM, "%s | ", build->title);
        console_print(progress->console, STYLE_PLAIN, "%s", text);
        console_end_line(progress->console);
        return;
    }
    const Seen *seen = ensure_stack(progress, build->title);
    const Line line = {ROLLOUT_WAITING, "build", g_strdup_printf("%s: %s", build->title, text)};
    g_ptr_array_set_size(seen->lines, 0);
    g_ptr_array_add(seen->lines, g_memdup2(&line, sizeof line));
    redraw(progress);
}

static void on_build_started(const Build *build, void *progress)
{
    on_build_line(build, "started", progress);
}

static void on_build_ended(const Build *build, void *data)
{
    Progress *progress = data;
    g_ptr_array_remove(progress->stacks, find_stack(progress, build->title));
    erase(progress);
    print_line(progress, build->done ? STYLE_GREEN : STYLE_RED, build->done ? "built" : "failed",
               "%s", build->title);
    redraw(progress);
}

BuildObserver progress_build_observer(Progress *progress)
{
    return (BuildObserver){on_build_started, on_build_line, on_build_ended, progress};
}

void progress_did(const char *verb, const char *what, void *progress)
{
    print_line(progress, STYLE_DIM, verb, "%s", what);
}
