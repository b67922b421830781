/* Writing JSON values as block-style YAML that any YAML version reads back the same. */
#pragma once

#include "base/json.h"

char *yaml_format(const json_t *value);
