/*
 * A function that can stop in the middle, and go on later.
 *
 * Each has a thread, for its stack. It runs only while its owner waits in coroutine_resume(), so
 * the two share data without locks.
 */
#pragma once

#include <stdbool.h>

typedef struct Coroutine Coroutine;

/* `work` starts at the first coroutine_resume(). */
Coroutine *coroutine_new(void (*work)(void *data), void *data);

/* Runs it until it yields or returns. If it has returned, it is freed and the result is false. */
bool coroutine_resume(Coroutine *coroutine);

/* For `work` to call. Returns at the next coroutine_resume(). */
void coroutine_yield(Coroutine *coroutine);
