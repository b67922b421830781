#include "report/diff.h"

#include "base/text.h"
#include "base/units.h"

enum { CONTEXT = 3, MOST_LINES = 500, MOST_BYTES = 32 * KIB, LONGEST_LINE = 1000 };

/* Past these, the search for the shortest diff ends. */
enum { MOST_EDITS = 1000, MOST_COMPARISONS = 5000000 };

typedef struct {
    const char *text;
    guint length; /* with the line end, if there is one */
    guint hash;
    bool changed;
} Line;

typedef struct {
    Line *lines;
    int count;
} Lines;

static Lines split(GBytes *content)
{
    size_t size = 0;
    const char *text = g_bytes_get_data(content, &size);
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(Line));
    for (size_t at = 0; at < size;) {
        Line line = {text + at};
        while (at < size && (!line.length || text[at - 1] != '\n')) {
            line.hash = line.hash * 33 + (guchar)text[at++];
            line.length++;
        }
        g_array_append_val(lines, line);
    }
    int count = (int)lines->len;
    return (Lines){(Line *)(void *)g_array_free(lines, FALSE), count};
}

static bool same(const Line *a, const Line *b)
{
    return a->hash == b->hash && a->length == b->length && !memcmp(a->text, b->text, a->length);
}

/*
 * Myers's search. Diagonal k has the points with k more old lines than new ones behind them. The
 * row for d edits has, for each diagonal from -d to d, the most old lines that can be passed.
 */
static int *row_of(int *rows, int edits)
{
    return rows + (ptrdiff_t)edits * (edits + 1);
}

static bool ends_by_adding(const int *previous, int edits, int k)
{
    return k == -edits || (k != edits && previous[k - 1] < previous[k + 1]);
}

static void mark_path(Lines old, Lines new, int *rows, int edits)
{
    for (int k = old.count - new.count; edits > 0; edits--) {
        const int *previous = row_of(rows, edits - 1);
        bool adds = ends_by_adding(previous, edits, k);
        k += adds ? 1 : -1;
        (adds ? &new.lines[previous[k] - k] : &old.lines[previous[k]])->changed = true;
    }
}

static bool mark_fewest(Lines old, Lines new)
{
    int most = MIN(old.count + new.count, MOST_EDITS), comparisons = 0;
    g_autofree int *rows = g_new0(int, (size_t)(most + 1) * (size_t)(most + 1));
    for (int edits = 0; edits <= most; edits++) {
        const int *previous = row_of(rows, MAX(edits - 1, 0));
        for (int k = -edits; k <= edits && comparisons < MOST_COMPARISONS; k += 2) {
            int x = !edits                               ? 0
                    : ends_by_adding(previous, edits, k) ? previous[k + 1]
                                                         : previous[k - 1] + 1;
            for (; x < old.count && x - k < new.count &&same(&old.lines[x], &new.lines[x - k]); x++)
                comparisons++;
            row_of(rows, edits)[k] = x;
            if (x == old.count && x - k == new.count) {
                mark_path(old, new, rows, edits);
                return true;
            }
        }
    }
    return false;
}

/* If the search gives up, all between the common start and the common end counts as changed. */
static void mark_changes(Lines old, Lines new)
{
    while (old.count && new.count && same(old.lines, new.lines)) {
        old = (Lines){old.lines + 1, old.count - 1};
        new = (Lines){new.lines + 1, new.count - 1};
    }
    while (old.count && new.count && same(&old.lines[old.count - 1], &new.lines[new.count - 1])) {
        old.count--;
        new.count--;
    }
    if (old.count && new.count && mark_fewest(old, new))
        return;
    for (int i = 0; i < old.count; i++)
        old.lines[i].changed = true;
    for (int i = 0; i < new.count; i++)
        new.lines[i].changed = true;
}

typedef struct {
    int old, new;
} Point;

typedef struct {
    Lines old, new;
    bool hide_removed;
    ReportDiff *diff;
    size_t size; /* of its lines */
} Hunks;

G_GNUC_PRINTF(2, 3) static void add(Hunks *hunks, const char *format, ...)
{
    if (hunks->diff->lines->len == MOST_LINES || hunks->size >= MOST_BYTES) {
        hunks->diff->omitted++;
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    hunks->size += strlen(line);
    g_ptr_array_add(hunks->diff->lines, line);
}

static void add_line(Hunks *hunks, char sign, const Line *line)
{
    if (sign == '-' && hunks->hide_removed) {
        add(hunks, "-(hidden)");
        return;
    }
    bool ended = line->text[line->length - 1] == '\n';
    size_t length = line->length - ended, shown = text_fit(line->text, length, LONGEST_LINE);
    add(hunks, "%c%.*s%s", sign, (int)shown, line->text, shown < length ? "..." : "");
    if (!ended && sign != ' ')
        add(hunks, "\\ no line end");
}

/* Passes one line, and returns its sign; or 0 at the end. */
static char advance(const Hunks *hunks, Point *at)
{
    bool has_old = at->old < hunks->old.count, has_new = at->new < hunks->new.count;
    if (has_old && hunks->old.lines[at->old].changed) {
        at->old++;
        return '-';
    }
    if (!has_new)
        return 0;
    bool added = hunks->new.lines[at->new ++].changed;
    at->old += !added;
    return added ? '+' : ' ';
}

/* From the change at `first` to the context after the last one that is near. Returns that end. */
static Point add_hunk(Hunks *hunks, Point first)
{
    int lead = MIN(CONTEXT, MIN(first.old, first.new));
    Point start = {first.old - lead, first.new - lead}, end = first, at = first;
    char sign = 0;
    for (int unchanged = 0; unchanged <= 2 * CONTEXT && (sign = advance(hunks, &at));) {
        unchanged = sign == ' ' ? unchanged + 1 : 0;
        if (unchanged <= CONTEXT)
            end = at;
    }

    int old = end.old - start.old, new = end.new - start.new;
    add(hunks, "@@ -%d,%d +%d,%d @@", start.old + (old > 0), old, start.new + (new > 0), new);
    for (at = start; at.old < end.old || at.new < end.new;) {
        sign = advance(hunks, &at);
        add_line(hunks, sign,
                 sign == '-' ? &hunks->old.lines[at.old - 1] : &hunks->new.lines[at.new - 1]);
    }
    return end;
}

static bool is_text(GBytes *content)
{
    size_t size = 0;
    const char *text = g_bytes_get_data(content, &size);
    return !size || g_utf8_validate_len(text, size, NULL);
}

ReportDiff *report_diff_new(GBytes *before, GBytes *after, bool hide_removed)
{
    ReportDiff *diff = report_diff_withheld(NULL);
    if (!is_text(before) || !is_text(after)) {
        diff->note = g_strdup_printf("binary content: %zu -> %zu bytes", g_bytes_get_size(before),
                                     g_bytes_get_size(after));
        return diff;
    }

    Hunks hunks = {split(before), split(after), hide_removed, diff};
    mark_changes(hunks.old, hunks.new);
    char sign = 0;
    for (Point at = {0}, from = at; (sign = advance(&hunks, &at)); from = at)
        if (sign != ' ')
            at = add_hunk(&hunks, from);
    g_free(hunks.old.lines);
    g_free(hunks.new.lines);
    return diff;
}

ReportDiff *report_diff_withheld(const char *why)
{
    ReportDiff *diff = g_new(ReportDiff, 1);
    *diff = (ReportDiff){g_ptr_array_new_with_free_func(g_free), .note = g_strdup(why)};
    return diff;
}

void report_diff_free(ReportDiff *diff)
{
    if (!diff)
        return;
    g_ptr_array_unref(diff->lines);
    g_free(diff->note);
    g_free(diff);
}
