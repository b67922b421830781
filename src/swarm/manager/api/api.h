/* What each kind of object does for manager_create(), manager_update() and manager_remove(). */
#pragma once

#include "swarm/manager/store.h"

json_t *networks_create(Manager *manager, Kind kind, const json_t *sent, Refusal *refusal);
bool networks_update(Manager *manager, Kind kind, const Update *update, Refusal *refusal);
bool networks_release(Manager *manager, Kind kind, const json_t *network, Refusal *refusal);

/* Replaces the names in a list of attachments with IDs, where the network is known. */
bool networks_resolve(const Manager *manager, json_t *attachments, Refusal *refusal);

/* Configs and secrets. */
json_t *configs_secrets_create(Manager *manager, Kind kind, const json_t *sent, Refusal *refusal);
bool configs_secrets_update(Manager *manager, Kind kind, const Update *update, Refusal *refusal);
bool configs_secrets_release(Manager *manager, Kind kind, const json_t *file, Refusal *refusal);

json_t *services_create(Manager *manager, Kind kind, const json_t *sent, Refusal *refusal);
bool services_update(Manager *manager, Kind kind, const Update *update, Refusal *refusal);
bool services_release(Manager *manager, Kind kind, const json_t *service, Refusal *refusal);
