#include "base/coroutine.h"

#include "base/threads.h"

typedef enum { SUSPENDED, RUNNING, RETURNED } State;

struct Coroutine {
    void (*work)(void *data);
    void *data;
    Threads *thread;
    GMutex mutex;
    GCond changed;
    State state;
};

static void set_state(Coroutine *coroutine, State state)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&coroutine->mutex);
    coroutine->state = state;
    g_cond_signal(&coroutine->changed);
}

static State wait_while(Coroutine *coroutine, State state)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&coroutine->mutex);
    while (coroutine->state == state)
        g_cond_wait(&coroutine->changed, &coroutine->mutex);
    return coroutine->state;
}

static void run(void *item, G_GNUC_UNUSED void *data)
{
    Coroutine *coroutine = item;
    wait_while(coroutine, SUSPENDED);
    coroutine->work(coroutine->data);
    set_state(coroutine, RETURNED);
}

Coroutine *coroutine_new(void (*work)(void *data), void *data)
{
    Coroutine *coroutine = g_new(Coroutine, 1);
    *coroutine = (Coroutine){work, data, threads_start(run, NULL, 1)};
    g_mutex_init(&coroutine->mutex);
    g_cond_init(&coroutine->changed);
    threads_add(coroutine->thread, coroutine);
    return coroutine;
}

bool coroutine_resume(Coroutine *coroutine)
{
    set_state(coroutine, RUNNING);
    if (wait_while(coroutine, RUNNING) == SUSPENDED)
        return true;
    threads_finish(coroutine->thread);
    g_cond_clear(&coroutine->changed);
    g_mutex_clear(&coroutine->mutex);
    g_free(coroutine);
    return false;
}

void coroutine_yield(Coroutine *coroutine)
{
    set_state(coroutine, SUSPENDED);
    wait_while(coroutine, SUSPENDED);
}
