/*
 * The keys of a pipeline.
 *
 * In the model, a command is {"shown", "run"}; a value under `environment` or `settings` is text or
 * {"from_secret"}; conditions.h describes a condition; CPUs are thousandths; sizes are bytes.
 */
#pragma once

#include "document/schema.h"

extern const Schema pipeline_schema;
