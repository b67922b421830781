/* The objects of swarm/stack/status.h, as tables. */
#pragma once

#include "cli/console.h"

void status_print_stack(const Console *console, const json_t *status);
void status_print_swarm(const Console *console, const json_t *status);

/* One line, for either object: whether all is healthy, and what is not. */
void status_print_verdict(const Console *console, const json_t *status);
