/* A JSON object in a label of a config of its own, which any number of processes may update. */
#pragma once

#include "docker/client.h"

typedef struct {
    const char *name, *label; /* of the config */
    int format;               /* a value with a higher one is never written over */

    /* Changes `value`, which is empty if there is none yet. It is called again after a conflict. */
    void (*edit)(json_t *value, void *data);
    void *data;
} StoredEdit;

/*
 * Writes only if the edit changes something, and also after a cancel. `before` and `after`, which
 * may be NULL, get the value that the edit started from and the one that it made.
 */
bool stored_value_update(Engine *engine, const StoredEdit *edit, json_t **before, json_t **after,
                         GError **error);
