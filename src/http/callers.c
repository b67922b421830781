#include "http/callers_internal.h"

void callers_spawn(Callers *callers, void (*work)(void *data), void *data)
{
    Caller *caller = g_new(Caller, 1);
    *caller = (Caller){coroutine_new(work, data)};
    g_queue_push_tail(&callers->spawned, caller);
}

static bool tick(Callers *callers, Caller *caller, bool cancelled)
{
    Caller *before = callers->current;
    callers->current = caller;
    caller->reason = "interrupted";
    caller->state = caller->tick ? caller->tick(caller->tick_data, &caller->reason) : TICK_GO;
    caller->state = cancelled ? TICK_STOP : caller->state;
    callers->current = before;
    return caller->state == TICK_STOP;
}

bool callers_tick(Callers *callers, bool cancelled)
{
    bool any_stops = tick(callers, &callers->owner, cancelled);
    for (const GList *link = callers->spawned.head; link; link = link->next)
        any_stops |= tick(callers, link->data, cancelled);
    return any_stops;
}

void callers_resume(Callers *callers)
{
    for (GList *link = callers->spawned.head, *next; link; link = next) {
        Caller *caller = callers->current = link->data;
        bool returned = !caller->pending && !coroutine_resume(caller->coroutine);
        callers->current = &callers->owner;
        next = link->next; /* only now, as it may have spawned another */
        if (returned) {
            g_assert(!caller->pending);
            g_queue_delete_link(&callers->spawned, link);
            g_free(caller);
        }
    }
}
