/*
 * Puts any number of log lines in the order of their times, in bounded memory.
 *
 * An engine sends a service's tasks one after another or mixed, so the earliest line may come last.
 * Past `memory`, lines go to temporary files as sorted runs, which are merged. The files have no
 * name, so they are gone however the program ends. Equal times keep their order.
 */
#pragma once

#include "docker/logs.h"

typedef struct LogSorter LogSorter;

LogSorter *log_sorter_new(size_t memory);
void log_sorter_free(LogSorter *sorter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogSorter, log_sorter_free)

bool log_sorter_add(LogSorter *sorter, const LogLine *line, GError **error);

/* Returns false to stop. */
typedef bool LogSink(const LogLine *line, void *data);

/* Gives every line to `sink`, earliest first. Nothing may be added afterwards. */
bool log_sorter_drain(LogSorter *sorter, LogSink *sink, void *data, GError **error);
