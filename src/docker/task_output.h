/*
 * All that one task prints, each message once, through a manager alone.
 *
 * A request that follows a log never ends by itself, and can break. So each later request starts
 * where the last one stopped, and one that does not follow fetches the rest.
 */
#pragma once

#include "docker/client.h"
#include "docker/frames.h"

typedef struct TaskOutput TaskOutput;
typedef void OutputSink(const FramePiece *piece, void *data);

/* The task must have no terminal. */
TaskOutput *task_output_new(Engine *engine, const char *task_id, OutputSink *sink, void *data);
void task_output_free(TaskOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TaskOutput, task_output_free)

/* Queues a request that follows the log, unless one is under way or has only just ended. */
void task_output_follow(TaskOutput *output);

/* Ends that request, so that engine_run() can return. */
void task_output_stop(TaskOutput *output);

/* Fetches the rest, once the task has ended and engine_run() has returned. */
bool task_output_finish(TaskOutput *output, GError **error);
