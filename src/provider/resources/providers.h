/* The providers that berth can run as, each with its resources and data sources. */
#pragma once

#include "provider/framework/resource.h"

/* The table ends with a row that has no name. */
const ProviderKind *provider_kinds(void);
