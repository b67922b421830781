/*
 * The file in which a destination lists what berth wrote there. Private to this folder.
 *
 * It is stored data: see docs/templates.md. Each path comes with a digest, so that a file that
 * somebody has since made their own is never removed.
 */
#pragma once

#include "base/error.h"
#include "base/json.h"

#define LEDGER_NAME ".berth-render"
#define LEDGER_FORMAT 1

/* Both members map paths to digests. */
typedef struct {
    json_t *files;
    json_t *writing; /* what a render was about to write, and may or may not have written */
} Ledger;

void ledger_clear(Ledger *ledger);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ledger, ledger_clear)

/* Fills the empty `ledger` from the file at `path`. */
bool ledger_read(const char *path, Ledger *ledger, GError **error);

GBytes *ledger_format(const Ledger *ledger);

/* Whether berth wrote the content that has this digest at `path`. */
bool ledger_owns(const Ledger *ledger, const char *path, const char *digest);
