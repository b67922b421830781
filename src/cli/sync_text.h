/* The part of `status` that is about sync and holds, for people. */
#pragma once

#include "cli/console.h"

/* `status` is that of a swarm or of one stack. It prints nothing if neither is in use. */
void status_print_sync(const Console *console, const json_t *status);
