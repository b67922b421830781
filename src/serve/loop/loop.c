#include "serve/loop/loop.h"

#include "base/units.h"

#include <semaphore.h>
#include <sys/eventfd.h>
#include <unistd.h>

typedef struct {
    LoopCall *call;
    void *data;
} Post;

typedef struct {
    Post post;
    sem_t done;
} AwaitedPost;

typedef struct {
    Loop *loop;
    GThread *thread;
    LoopCall *work, *done;
    void *data;
} BackgroundJob;

static void on_wakeup(int fd, G_GNUC_UNUSED short what, void *data)
{
    Loop *loop = data;
    eventfd_t count = 0;
    eventfd_read(fd, &count);
    for (Post *post; (post = g_async_queue_try_pop(loop->posts)); g_free(post))
        post->call(post->data);
}

Loop *loop_new(LoopNotice *on_notice, void *data)
{
    Loop *loop = g_new(Loop, 1);
    *loop = (Loop){event_base_new(), .posts = g_async_queue_new(), .on_notice = on_notice,
                   .data = data};
    int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    loop->closing_fd = eventfd(0, EFD_CLOEXEC);
    if (!loop->base || fd < 0 || loop->closing_fd < 0)
        g_error("libevent cannot start");
    loop->wakeup = event_new(loop->base, fd, EV_READ | EV_PERSIST, on_wakeup, loop);
    event_add(loop->wakeup, NULL);
    return loop;
}

void loop_free(Loop *loop)
{
    int fd = event_get_fd(loop->wakeup);
    event_free(loop->wakeup);
    close(fd);
    close(loop->closing_fd);
    event_base_free(loop->base);
    g_async_queue_unref(loop->posts);
    g_free(loop);
}

void loop_run(Loop *loop)
{
    while (!cancel_requested(&loop->closing) || loop->jobs)
        event_base_loop(loop->base, 0);
}

void loop_close(Loop *loop)
{
    cancel_request(&loop->closing);
    eventfd_write(loop->closing_fd, 1);
    event_base_loopbreak(loop->base);
}

void loop_warn(const Loop *loop, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    loop->on_notice(SEVERITY_WARNING, message, loop->data);
}

void loop_post(Loop *loop, LoopCall *call, void *data)
{
    const Post post = {call, data};
    g_async_queue_push(loop->posts, g_memdup2(&post, sizeof post));
    eventfd_write(event_get_fd(loop->wakeup), 1);
}

static void call_and_signal(void *data)
{
    AwaitedPost *awaited = data;
    awaited->post.call(awaited->post.data);
    sem_post(&awaited->done);
}

void loop_call(Loop *loop, LoopCall *call, void *data)
{
    AwaitedPost awaited = {{call, data}};
    sem_init(&awaited.done, false, 0);
    loop_post(loop, call_and_signal, &awaited);
    while (sem_wait(&awaited.done) != 0)
        continue; /* a signal */
    sem_destroy(&awaited.done);
}

static void end_job(void *data)
{
    g_autofree BackgroundJob *job = data;
    g_thread_join(job->thread);
    job->loop->jobs--;
    job->done(job->data);
    if (cancel_requested(&job->loop->closing))
        event_base_loopbreak(job->loop->base);
}

static void *run_job(void *data)
{
    BackgroundJob *job = data;
    job->work(job->data);
    loop_post(job->loop, end_job, job);
    return NULL;
}

bool loop_start_job(Loop *loop, LoopCall *work, LoopCall *done, void *data, GError **error)
{
    BackgroundJob *job = g_new(BackgroundJob, 1);
    *job = (BackgroundJob){loop, NULL, work, done, data};
    job->thread = g_thread_try_new("background", run_job, job, NULL);
    if (!job->thread) {
        g_free(job);
        return fail(error, ERROR_REFUSED, "berth serve is at its limit of threads");
    }
    loop->jobs++;
    return true;
}

struct timeval loop_timeval(int64_t nanoseconds)
{
    int64_t microseconds = MAX(nanoseconds, 0) / 1000;
    return (struct timeval){(time_t)(microseconds / G_USEC_PER_SEC),
                            (suseconds_t)(microseconds % G_USEC_PER_SEC)};
}
