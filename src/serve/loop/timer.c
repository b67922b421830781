#include "serve/loop/timer.h"

struct Timer {
    struct event *event;
    LoopCall *call;
    void *data;
};

static void on_timer(G_GNUC_UNUSED int fd, G_GNUC_UNUSED short what, void *data)
{
    const Timer *timer = data;
    timer->call(timer->data);
}

Timer *timer_new(Loop *loop, LoopCall *call, void *data)
{
    Timer *timer = g_new(Timer, 1);
    *timer = (Timer){evtimer_new(loop->base, on_timer, timer), call, data};
    return timer;
}

void timer_free(Timer *timer)
{
    if (timer)
        event_free(timer->event);
    g_free(timer);
}

void timer_set(Timer *timer, int64_t nanoseconds)
{
    const struct timeval delay = loop_timeval(nanoseconds);
    evtimer_add(timer->event, &delay);
}
