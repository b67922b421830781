/* Pools of threads. */
#pragma once

#include <glib.h>

#define THREADS_AS_NEEDED (-1)

typedef struct Threads Threads;

/* Calls `work(item, data)` for each item that is added, on up to `count` threads. */
Threads *threads_start(GFunc work, const void *data, int count);
void threads_add(Threads *threads, void *item);

/* Waits for all of the work, and frees `threads`. */
void threads_finish(Threads *threads);
