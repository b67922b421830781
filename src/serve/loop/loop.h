/* The event loop, and background jobs for work that blocks. */
#pragma once

#include "base/cancel.h"
#include "base/diagnostics.h"
#include "base/error.h"

#include <event2/event.h>

typedef void LoopCall(void *data);
typedef void LoopNotice(Severity severity, const char *message, void *data);

typedef struct {
    struct event_base *base;
    Cancel closing; /* background jobs end soon after this */
    int closing_fd; /* readable from then on, for a job that waits in poll() */

    unsigned jobs;
    GAsyncQueue *posts;
    struct event *wakeup; /* signalled for each post */
    LoopNotice *on_notice;
    void *data;
} Loop;

Loop *loop_new(LoopNotice *on_notice, void *data);
void loop_free(Loop *loop);

/* Returns once the loop has been closed and its last background job has ended. */
void loop_run(Loop *loop);
void loop_close(Loop *loop);

G_GNUC_PRINTF(2, 3) void loop_warn(const Loop *loop, const char *format, ...);

/* Runs `work` on a new thread, and then `done` on the loop's. If it fails, neither is called. */
bool loop_start_job(Loop *loop, LoopCall *work, LoopCall *done, void *data, GError **error);

/* For other threads: runs `call` on the loop's thread. Calls keep their order. */
void loop_post(Loop *loop, LoopCall *call, void *data);

/* The same for a background job, and returns when the call has. */
void loop_call(Loop *loop, LoopCall *call, void *data);

/* Nanoseconds as libevent takes them. */
struct timeval loop_timeval(int64_t nanoseconds);
