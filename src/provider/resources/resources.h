/* The resources and data sources, for providers.c. */
#pragma once

#include "provider/resource.h"

extern const Resource config_resource, secret_resource;
extern const Resource network_resource, network_data_source, service_resource;
