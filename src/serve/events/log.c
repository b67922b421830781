#include "serve/events/log.h"

#include <string.h>

struct EventLog {
    GMutex mutex;
    GCond grown;
    uint64_t count;           /* of all that were ever added */
    char *texts[EVENTS_KEPT]; /* text, so that no JSON value is shared between threads */
};

EventLog *event_log_new(void)
{
    EventLog *log = g_new0(EventLog, 1);
    g_mutex_init(&log->mutex);
    g_cond_init(&log->grown);
    return log;
}

void event_log_free(EventLog *log)
{
    if (!log)
        return;
    for (size_t i = 0; i < EVENTS_KEPT; i++)
        g_free(log->texts[i]);
    g_mutex_clear(&log->mutex);
    g_cond_clear(&log->grown);
    g_free(log);
}

void event_log_add(EventLog *log, const json_t *event)
{
    char *text = json_format(event, JSON_COMPACT | JSON_SORT_KEYS);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&log->mutex);
    char **place = &log->texts[log->count++ % EVENTS_KEPT];
    g_free(*place);
    *place = text;
    g_cond_broadcast(&log->grown);
}

bool event_log_has(EventLog *log, const json_t *event)
{
    g_autofree char *text = json_format(event, JSON_COMPACT | JSON_SORT_KEYS);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&log->mutex);
    for (size_t i = 0; i < EVENTS_KEPT; i++)
        if (!g_strcmp0(log->texts[i], text))
            return true;
    return false;
}

json_t *event_log_read(EventLog *log, uint64_t *position, int64_t timeout)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&log->mutex);
    if (*position == log->count)
        g_cond_wait_until(&log->grown, &log->mutex, g_get_monotonic_time() + timeout / 1000);
    *position = *position ?: log->count - MIN(log->count, EVENTS_KEPT);
    if (log->count - *position > EVENTS_KEPT)
        return NULL;
    json_t *events = json_array();
    for (; *position < log->count; ++*position) {
        const char *text = log->texts[*position % EVENTS_KEPT];
        json_array_append_new(events, json_parse(text, strlen(text)));
    }
    return events;
}
