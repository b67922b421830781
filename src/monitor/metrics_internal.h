/* A status in Prometheus's text format. */
#pragma once

#include "base/json.h"

/* What the status lacks, or has as null, gets no sample. */
GBytes *metrics_format(const json_t *status);
