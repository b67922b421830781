/*
 * What `berth sync` remembers of one project and environment. It is JSON in a label of a config,
 * since only labels can be updated. docs/stored-data.md has its members.
 */
#pragma once

#include "swarm/spec/owner.h"

#define SYNC_RECORD_FORMAT 1

/* A sync that has nothing else to note still writes its record this often. */
enum { SYNC_HEARTBEAT_SECONDS = 15 * 60 };

char *sync_record_name(const Owner *owner);

/* The record in `config`, which may be any config, or NULL. NULL if it has none or is damaged. */
json_t *sync_record_in(const json_t *config);

json_t *sync_record_of(const Snapshot *cluster, const Owner *owner);

/* Whether its sync has not said that it stopped, and has been heard of lately. */
bool sync_record_is_running(const json_t *record, int64_t now);

bool sync_is_running(const Snapshot *cluster, const Owner *owner);
