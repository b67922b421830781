/*
 * One socket for two servers. A request about the swarm goes to api/, on the loop's thread. One
 * about containers, images or volumes passes through to the runtime. Networks, events and /info
 * need both.
 */
#pragma once

#include "serve/api/api.h"
#include "serve/events/log.h"

typedef struct {
    Loop *loop;
    const Api *api; /* only its runtime may be used off the loop's thread */
    EventLog *events;
} Gateway;

/* Answers a client's requests until its connection ends. It blocks. Takes over `fd`. */
void gateway_serve(const Gateway *gateway, int fd);
