/* Posts events to a URL in their order, on a thread of its own, and tries again after a failure. */
#pragma once

#include "base/error.h"
#include "base/json.h"

typedef struct Notifier Notifier;

/* `gave_up` hears why an event was not delivered. No message has the URL, which is a secret. */
Notifier *notifier_new(const char *url, void (*gave_up)(const char *why, void *data), void *data,
                       GError **error);

/* Takes over `event`. `notifier` may be NULL. */
void notifier_send(Notifier *notifier, json_t *event);

/* Tries once more for the events that wait, until one fails. */
void notifier_free(Notifier *notifier);
