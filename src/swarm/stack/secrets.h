/* Telling whether a live secret holds what is wanted, although the engine never gives it back. */
#pragma once

#include "docker/client.h"
#include "swarm/spec/desired.h"
#include "swarm/spec/snapshot.h"

/* Fingerprints are slow on purpose, so other threads compute them while the cluster is read. */
typedef struct Fingerprinting Fingerprinting;

Fingerprinting *fingerprinting_new(void);

/*
 * `fingerprints` gets those of the stack's secrets, by name. A secret that has no live fingerprint
 * takes its salt from the one that is there already, if any.
 */
void fingerprinting_add(Fingerprinting *work, const Snapshot *cluster, const Desired *desired,
                        json_t *fingerprints);

/* Waits for them, and frees `work`, which may be NULL. */
bool fingerprinting_finish(Fingerprinting *work, GError **error);

/* The engine compares the secrets that carry no fingerprint. This changes nothing. */
typedef struct SecretProbes SecretProbes;

SecretProbes *secret_probes_new(Engine *engine, const Snapshot *cluster);

/* `matches` gets the answers for the stack's secrets, as Snapshot.secret_matches has them. */
void secret_probes_add(SecretProbes *probes, const Desired *desired, const json_t *fingerprints,
                       json_t *matches);

/* Waits for them, and frees `probes`. */
bool secret_probes_finish(SecretProbes *probes, GError **error);

/* The same for one secret. */
bool secret_holds(Engine *engine, const json_t *secret, GBytes *content, bool *same,
                  GError **error);
