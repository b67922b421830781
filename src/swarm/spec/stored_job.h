/*
 * Jobs that a deploy stores and does not run, and the services that are their runs.
 *
 * Such a job asks Swarm for no completion, so no write to it starts a task. Labels hold its
 * settings. Those of a job and of a run are stored data: see docs/stored-data.md.
 */
#pragma once

#include "base/units.h"
#include "swarm/spec/object.h"

/* On a job and on its runs: what starts it. */
#define LABEL_RUN "berth.run"
#define RUN_BY_SCHEDULE "schedule"
#define RUN_BY_HAND "manual"

/* A setting's label is this, and its key under x-berth. */
#define SETTING_PREFIX "berth."
#define LABEL_SCHEDULE SETTING_PREFIX "schedule"
#define LABEL_TIMEZONE SETTING_PREFIX "timezone"
#define LABEL_TIMEOUT SETTING_PREFIX "timeout"

/* On a run. It also has LABEL_TASK_OF. */
#define LABEL_RUN_OF "berth.run-of"

/* The keys of the settings, without `run`. The list ends with NULL. */
const char *const *job_setting_keys(void);

typedef struct {
    const char *cron; /* NULL if it runs only by hand */
    const char *timezone;
    bool overlap;
    int64_t timeout; /* 0 for none */
    int64_t catch_up;
    int64_t keep;
} JobSettings;

/* With defaults for those that are missing or damaged. Its texts belong to `spec`. */
JobSettings job_settings(const json_t *spec);

bool job_is_stored(const json_t *spec);

/* Whether it is a job of no tasks, as a stored one is unless someone has scaled it. */
bool job_starts_nothing(const json_t *spec);

/* Gives `spec` the labels of a stored job that `source` has, and no others of them. */
void job_copy_settings(json_t *spec, const json_t *source);

/* Takes a whole service. */
bool service_is_run(const json_t *service);
