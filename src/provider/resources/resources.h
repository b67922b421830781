/* The resources and data sources, for providers.c. */
#pragma once

#include "provider/resource.h"

extern const Resource config_resource, secret_resource;
