/* What a plan does to an image that berth builds. It comes before all of the plan's steps. */
#pragma once

#include "base/json.h"
#include "report/report.h"

typedef struct {
    char *name;
    Action action;  /* "create" if anything is built; "update" if it is only copied or tagged */
    json_t *notes;  /* phrases */
    json_t *builds; /* by platform, a phrase that says where */
    json_t *copies; /* by the name of each node that gets one, a phrase that says from where */
    json_t *tags;   /* as keys, the user's names that it gets */
} ImageChange;

ImageChange *image_change_new(const char *name, Action action);

/* A change can have several owners. image_change_free() drops one reference. */
ImageChange *image_change_ref(ImageChange *change);
void image_change_free(ImageChange *change);

ReportChange *image_change_report(const ImageChange *change);
