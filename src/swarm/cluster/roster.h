/*
 * What the swarm itself cannot tell: a node's name in the file, the way to its engine once its
 * line is gone, and the addresses that it joined with.
 *
 * Each node has one label "berth.node.ID" on the swarm, which holds JSON and is stored data. The
 * roster is written only along with other changes, so any entry may be missing.
 *
 * A node has no ID until it has joined. So that its maker knows it after a kill just then, a label
 * "berth.joining.DIGEST", by its host, stands in for the entry meanwhile.
 */
#pragma once

#include "swarm/cluster/machine.h"

/* The keys of a node that are fixed when it joins. */
#define JOIN_KEYS WORDS("advertise", "listen", "data_path")

/* NULL if there is no entry in a format that this version knows. */
json_t *roster_read(const json_t *swarm, const char *id);

/* Brings the labels in a swarm's `spec` up to date with the Machines that are its members. */
void roster_write(json_t *spec, const GPtrArray *machines);

bool roster_is_joining(const json_t *swarm, const Machine *machine);

/* Notes that the machine has joined with the addresses that the file gives it. */
void roster_note_join(Machine *machine);

void roster_forget(json_t *spec, const char *id);
