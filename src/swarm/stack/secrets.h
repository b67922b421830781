/* Telling whether a live secret holds what is wanted, although the engine never gives it back. */
#pragma once

#include "docker/client.h"
#include "swarm/spec/desired.h"
#include "swarm/spec/snapshot.h"

/* Fingerprints are slow on purpose, so other threads compute them while the cluster is read. */
typedef struct Fingerprinting Fingerprinting;

/* A secret that has no live fingerprint takes its salt from `earlier`, by name, if it is there. */
Fingerprinting *fingerprinting_start(const Desired *desired, const Snapshot *snapshot,
                                     const json_t *earlier);

/* Waits for them, puts them in `snapshot`, and frees `work`, which may be NULL. */
bool fingerprinting_finish(Fingerprinting *work, Snapshot *snapshot, GError **error);

/* Has the engine compare the secrets that carry no fingerprint. This changes nothing. */
bool secrets_probe(Engine *engine, const Desired *desired, Snapshot *snapshot, GError **error);

/* The same for one secret. */
bool secret_holds(Engine *engine, const json_t *secret, GBytes *content, bool *same,
                  GError **error);
