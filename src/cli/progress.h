/* How an apply is going: lines that are redrawn on a terminal, and one line per event elsewhere. */
#pragma once

#include "cli/console.h"
#include "swarm/apply/apply.h"

typedef struct Progress Progress;

Progress *progress_new(const Console *console);
void progress_free(Progress *progress);

Observer progress_observer(Progress *progress);
