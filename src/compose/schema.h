/* Every key of a stack file: those of `docker stack deploy`, and the Compose Specification's. */
#pragma once

#include "document/schema.h"

const Shape *schema_of_file(void);
const Shape *schema_of_service(void);
