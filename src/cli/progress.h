/* How an apply is going: lines that are redrawn on a terminal, and one line per event elsewhere. */
#pragma once

#include "build/builder.h"
#include "cli/console.h"
#include "swarm/apply/apply.h"

typedef struct Progress Progress;

Progress *progress_new(const Console *console);
void progress_free(Progress *progress);

/* From now on, each line says which stack it is about. */
void progress_name_stacks(Progress *progress);

/* Leaves a stack's lines as they are, and clears those of others, so that other text can follow. */
void progress_end(Progress *progress, const char *stack);

Observer progress_observer(Progress *progress);
BuildObserver progress_build_observer(Progress *progress);

/* For BuildOptions.did. */
void progress_did(const char *verb, const char *what, void *progress);
