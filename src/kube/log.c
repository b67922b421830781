#include "kube/log.h"

#include "base/each.h"

/* A timestamp is "2026-01-02T03:04:05.123456789Z", perhaps with an offset in place of the Z. */
enum { SECOND_LENGTH = 19, LAST_READ_ATTEMPTS = 5 };

/*
 * The API resumes only at a whole second, and stdout and stderr get their timestamps separately, so
 * a timestamp may be a little older than the one before. So a new stream starts at the second
 * before the newest, and the lines since then are recognised by their timestamps.
 */
typedef struct {
    char *second; /* NULL before there is one */
    GPtrArray *timestamps;
} Period;

struct KubeLog {
    Kube *kube;
    char *path;
    KubeLine *on_line;
    void *data;

    GString *line;
    bool cut;
    Period older, newer;
    GHashTable *repeats; /* how many lines of each timestamp the new stream will repeat */

    Cancel stop_following, stop;
    bool is_last_read, ended;
    unsigned failures;
    GError *error;
};

static Period period_new(char *second)
{
    return (Period){second, g_ptr_array_new_with_free_func(g_free)};
}

static void period_clear(Period *period)
{
    g_free(period->second);
    g_ptr_array_unref(period->timestamps);
}

/* 0 for a line without a timestamp, which is an error message from the kubelet. */
static size_t timestamp_length(const char *line)
{
    size_t length = strspn(line, "0123456789-:.TZ+");
    return length > SECOND_LENGTH && line[10] == 'T' && line[length] == ' ' ? length : 0;
}

static void note_second(KubeLog *log, const char *timestamp)
{
    if (log->newer.second && strncmp(timestamp, log->newer.second, SECOND_LENGTH) <= 0)
        return;
    const char *fraction = timestamp + SECOND_LENGTH;
    period_clear(&log->older);
    log->older = log->newer;
    log->newer = period_new(g_strdup_printf("%.*s%s", SECOND_LENGTH, timestamp,
                                            fraction + strspn(fraction, ".0123456789")));
}

static unsigned repeats_of(const KubeLog *log, const char *timestamp)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(log->repeats, timestamp));
}

static void end_line(KubeLog *log)
{
    const char *line = log->line->str;
    size_t length = timestamp_length(line);
    char *timestamp = g_strndup(line, length ?: log->line->len);
    unsigned repeats = repeats_of(log, timestamp);
    if (repeats) {
        g_hash_table_replace(log->repeats, timestamp, GUINT_TO_POINTER(repeats - 1));
    } else {
        if (length)
            note_second(log, timestamp);
        g_ptr_array_add(log->newer.timestamps, timestamp);
        log->failures = 0;
        log->on_line(line + length + (length > 0), log->cut, log->data);
    }
    g_string_truncate(log->line, 0);
    log->cut = false;
}

static void on_data(const char *chunk, size_t size, void *data)
{
    KubeLog *log = data;
    for (const char *c = chunk; c < chunk + size; c++) {
        if (*c == '\n')
            end_line(log);
        else if (log->line->len < (size_t)KUBE_LINE_LIMIT)
            g_string_append_c(log->line, *c ? *c : ' ');
        else
            log->cut = true;
    }
}

static void expect_repeats(KubeLog *log, const Period *period)
{
    EACH (const char, timestamp, period->timestamps)
        g_hash_table_replace(log->repeats, g_strdup(timestamp),
                             GUINT_TO_POINTER(repeats_of(log, timestamp) + 1));
}

static KubeDone on_end;

static void open_stream(KubeLog *log)
{
    g_string_truncate(log->line, 0);
    log->cut = false;
    g_hash_table_remove_all(log->repeats);
    expect_repeats(log, &log->older);
    expect_repeats(log, &log->newer);

    g_autoptr(GString) path = g_string_new(log->path);
    if (!log->is_last_read)
        g_string_append(path, "&follow=true");
    if (log->older.second)
        g_string_append_uri_escaped(g_string_append(path, "&sinceTime="), log->older.second, NULL,
                                    FALSE);
    kube_send(log->kube,
              &(KubeRequest){.path = path->str,
                             .delay = kube_backoff(log->failures),
                             .cancel = log->is_last_read ? &log->stop : &log->stop_following,
                             .on_data = on_data},
              on_end, log);
}

/* A stream's normal end does not mean that the container has ended: proxies close idle ones. */
static void on_end(const KubeReply *reply, void *data)
{
    KubeLog *log = data;
    log->failures++;
    if (cancel_requested(&log->stop)) {
        log->ended = true;
    } else if (!log->is_last_read && cancel_requested(&log->stop_following)) {
        log->is_last_read = true;
        log->failures = 0;
    } else if (log->is_last_read) {
        log->ended =
            !reply->error || reply->status / 100 == 4 || log->failures >= LAST_READ_ATTEMPTS;
    }
    if (!log->ended)
        open_stream(log);
    else if (reply->error)
        log->error = g_error_copy(reply->error);
    else if (log->line->len)
        end_line(log);
}

KubeLog *kube_log_follow(Kube *kube, const char *pod, const char *container, KubeLine *on_line,
                         void *data)
{
    g_autofree char *name = g_uri_escape_string(pod, NULL, FALSE);
    KubeLog *log = g_new(KubeLog, 1);
    *log = (KubeLog){
        kube,
        kube_path(kube, KUBE_CORE, "pods/%s/log?container=%s&timestamps=true", name, container),
        on_line,
        data,
        g_string_new(NULL),
        .older = period_new(NULL),
        .newer = period_new(NULL),
        .repeats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    open_stream(log);
    return log;
}

void kube_log_finish(KubeLog *log)
{
    cancel_request(&log->stop_following);
}

void kube_log_abandon(KubeLog *log)
{
    cancel_request(&log->stop_following);
    cancel_request(&log->stop);
}

bool kube_log_has_ended(const KubeLog *log)
{
    return log->ended;
}

const GError *kube_log_error(const KubeLog *log)
{
    return log->error;
}

void kube_log_free(KubeLog *log)
{
    if (!log)
        return;
    g_free(log->path);
    g_string_free(log->line, TRUE);
    period_clear(&log->older);
    period_clear(&log->newer);
    g_hash_table_unref(log->repeats);
    g_clear_error(&log->error);
    g_free(log);
}
