#include "docker/log_sorter.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* This many runs of one level are merged into one of the next, so that few files are open. */
enum { MERGE_WIDTH = 16 };

/* In memory and in files, a line is its time, its task and its text, each with a NUL after it. */
enum { FIELDS = 3 };

typedef struct {
    FILE *file;
    unsigned level;
    char *fields[FIELDS]; /* the line that is next, while it is merged */
    size_t sizes[FIELDS];
    bool ended;
} Run;

struct LogSorter {
    size_t memory;
    GString *held;
    GArray *offsets; /* of each line in `held` */
    GPtrArray *runs; /* oldest first */
};

static void run_free(void *data)
{
    Run *run = data;
    fclose(run->file);
    for (size_t i = 0; i < FIELDS; i++)
        free(run->fields[i]);
    g_free(run);
}

LogSorter *log_sorter_new(size_t memory)
{
    LogSorter *sorter = g_new(LogSorter, 1);
    *sorter = (LogSorter){memory, g_string_new(NULL), g_array_new(FALSE, FALSE, sizeof(size_t)),
                          g_ptr_array_new_with_free_func(run_free)};
    return sorter;
}

void log_sorter_free(LogSorter *sorter)
{
    if (!sorter)
        return;
    g_string_free(sorter->held, TRUE);
    g_array_unref(sorter->offsets);
    g_ptr_array_unref(sorter->runs);
    g_free(sorter);
}

static bool fail_on_file(GError **error)
{
    return fail_as(error, ERROR_REFUSED, DIAGNOSIS(.remedy = REMEDY_FEWER_LOG_LINES),
                   "cannot sort the logs in %s: %s; set TMPDIR, or ask for fewer lines",
                   g_get_tmp_dir(), g_strerror(errno));
}

static Run *run_new(unsigned level)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "berth-logs-XXXXXX", NULL);
    int descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return NULL;
    unlink(path);
    const Run run = {fdopen(descriptor, "w+"), level};
    if (!run.file)
        g_error("out of memory");
    return g_memdup2(&run, sizeof run);
}

static bool run_write(const LogLine *line, void *run)
{
    return fprintf(((Run *)run)->file, "%s%c%s%c%s%c", line->time, 0, line->task, 0, line->text,
                   0) > 0;
}

static bool run_advance(Run *run)
{
    for (size_t i = 0; i < FIELDS; i++)
        run->ended |= getdelim(&run->fields[i], &run->sizes[i], '\0', run->file) < 0;
    return !ferror(run->file);
}

static int by_time(const void *a, const void *b, void *held)
{
    return strcmp((char *)held + *(const size_t *)a, (char *)held + *(const size_t *)b);
}

static void drain_held(const LogSorter *sorter, LogSink *sink, void *data)
{
    g_array_sort_with_data(sorter->offsets, by_time, sorter->held->str);
    bool wanted = true;
    for (guint i = 0; wanted && i < sorter->offsets->len; i++) {
        const char *time = sorter->held->str + g_array_index(sorter->offsets, size_t, i);
        const char *task = time + strlen(time) + 1;
        wanted = sink(&(LogLine){time, task, task + strlen(task) + 1}, data);
    }
    g_string_truncate(sorter->held, 0);
    g_array_set_size(sorter->offsets, 0);
}

/* False if a file cannot be read. */
static bool merge(Run *const *runs, size_t count, LogSink *sink, void *data)
{
    for (size_t i = 0; i < count; i++)
        if (fseek(runs[i]->file, 0, SEEK_SET) != 0 || !run_advance(runs[i]))
            return false;
    for (;;) {
        Run *next = NULL;
        for (size_t i = 0; i < count; i++)
            if (!runs[i]->ended && (!next || strcmp(runs[i]->fields[0], next->fields[0]) < 0))
                next = runs[i];
        if (!next || !sink(&(LogLine){next->fields[0], next->fields[1], next->fields[2]}, data))
            return true;
        if (!run_advance(next))
            return false;
    }
}

static bool run_is_whole(const Run *run)
{
    return !ferror(run->file) && fflush(run->file) == 0;
}

/* Writes what is held as a run, and merges each level that this fills. Sets errno if it fails. */
static bool spill(const LogSorter *sorter)
{
    GPtrArray *runs = sorter->runs;
    Run *run = run_new(0);
    if (!run)
        return false;
    g_ptr_array_add(runs, run);
    drain_held(sorter, run_write, run);
    while (run_is_whole(run)) {
        guint first = runs->len - MERGE_WIDTH;
        if (runs->len < MERGE_WIDTH || ((Run *)runs->pdata[first])->level != run->level)
            return true;
        if (!(run = run_new(run->level + 1)))
            return false;
        g_ptr_array_add(runs, run);
        if (!merge((Run **)runs->pdata + first, MERGE_WIDTH, run_write, run))
            return false;
        g_ptr_array_remove_range(runs, first, MERGE_WIDTH);
    }
    return false;
}

bool log_sorter_add(LogSorter *sorter, const LogLine *line, GError **error)
{
    g_array_append_val(sorter->offsets, sorter->held->len);
    const char *const fields[FIELDS] = {line->time, line->task, line->text};
    for (size_t i = 0; i < FIELDS; i++)
        g_string_append_len(sorter->held, fields[i], (gssize)strlen(fields[i]) + 1);
    return sorter->held->len < sorter->memory || spill(sorter) || fail_on_file(error);
}

bool log_sorter_drain(LogSorter *sorter, LogSink *sink, void *data, GError **error)
{
    if (!sorter->runs->len) {
        drain_held(sorter, sink, data);
        return true;
    }
    return (spill(sorter) && merge((Run **)sorter->runs->pdata, sorter->runs->len, sink, data)) ||
           fail_on_file(error);
}
