/* Every key of a stack file: those of `docker stack deploy`, and the Compose Specification's. */
#pragma once

#include "document/schema.h"

const Schema *schema_of_file(void);
const Schema *schema_of_service(void);
