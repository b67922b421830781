/* Interrupts. The first lets writes in flight finish; a second one ends the program. */
#pragma once

#include "base/cancel.h"

/* Returns what SIGINT, SIGTERM and SIGHUP request from now on. */
Cancel *signals_catch(void);

/* Has a signal do nothing. Unlike with SIG_IGN, the programs that berth starts still get it. */
void signals_overlook(int number);
