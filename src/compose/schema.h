/* Every key of a stack file: those of `docker stack deploy`, and the Compose Specification's. */
#pragma once

#include "document/schema.h"

/* Without `with_build`, a service's `build` is an unsupported feature that takes any value. */
const Schema *schema_of_file(bool with_build);
const Schema *schema_of_service(bool with_build);
