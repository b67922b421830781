/* Telling whether a live secret holds what is wanted, although the engine never gives it back. */
#pragma once

#include "engine/engine.h"
#include "spec/desired.h"
#include "spec/snapshot.h"

/* Fingerprints are slow on purpose, so other threads compute them while the cluster is read. */
typedef struct Fingerprinting Fingerprinting;

Fingerprinting *fingerprinting_start(const Desired *desired, const Snapshot *snapshot);

/* Waits for them, puts them in `snapshot`, and frees `work`, which may be NULL. */
bool fingerprinting_finish(Fingerprinting *work, Snapshot *snapshot, GError **error);

/* Has the engine compare the secrets that carry no fingerprint. This changes nothing. */
bool secrets_probe(Engine *engine, const Desired *desired, Snapshot *snapshot, GError **error);

/* `text` without the content of any wanted secret: tasks log what they should not. */
char *secrets_blank_out(const Desired *desired, const char *text);
