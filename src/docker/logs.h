/* Reads the logs of tasks and services. */
#pragma once

#include "docker/client.h"

/* Queues a request for a task's last lines, which are appended to `lines` if there are any. */
void engine_ask_logs(Engine *engine, const char *task_id, unsigned count, GString *lines);

typedef struct {
    const char *time; /* RFC 3339 in UTC, always of one length, so that it sorts as text */
    const char *task; /* its ID */
    const char *text;
} LogLine;

typedef struct {
    bool follow;
    const char *tail;         /* a number of lines for each task, or "all" */
    GDateTime *since, *until; /* each may be NULL */
    void (*on_line)(const json_t *service, const LogLine *line, void *data);
    void (*on_failure)(const json_t *service, const GError *error, void *data);
    void *data;
} LogRequest;

/*
 * Queues a request for the lines of one of a service's tasks, or with NULL for those of all. The
 * service and the request must last until it has ended.
 */
void engine_stream_logs(Engine *engine, const json_t *service, const json_t *task,
                        const LogRequest *request);
