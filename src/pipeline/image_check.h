/* Checks that each step's image exists for its pipeline's platform. Look-ups run in parallel. */
#pragma once

#include "base/cancel.h"
#include "pipeline/secrets.h"

typedef struct ImageCheck ImageCheck;

/* Returns at once. `file` and `cancel` must last until the check is finished. */
ImageCheck *image_check_start(const PipelineFile *file, const Secrets *secrets,
                              char *const *environment, int64_t timeout, const Cancel *cancel);

/* Waits for the results, reports them, and frees `check`. A failed look-up is only a warning. */
void image_check_finish(ImageCheck *check, Diagnostics *diagnostics);
