/* Refuses an ingress port that another program on this machine uses. */
#pragma once

#include "serve/api/api.h"

/* From now on, the manager checks each service that is created or updated. */
void port_check_enable(Api *api);
