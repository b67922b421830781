/* The swarm's own settings: one table says where each lives in the file and in the Engine API. */
#pragma once

#include "base/json.h"
#include "base/units.h"

#define SUBNET_SIZE_BOUNDS .least = 1, .most = 29
#define DATA_PATH_PORT_BOUNDS .least = 1024, .most = 49151
#define LIFETIME_BOUNDS .least = 60 * MINUTE, .most = 60 * MINUTE * 87600

typedef struct {
    const char *key;  /* under "swarm" in the file */
    const char *path; /* in a swarm, and in the request that founds one */
    bool fixed;       /* when the swarm is founded */
    bool is_duration;
    const char *otherwise; /* JSON: what it is where the engine reports nothing */
    int64_t least, most;   /* both 0 if it has no bounds */
} Setting;

/* Ends with a NULL key. */
const Setting *settings_table(void);

/* One spelling for each meaning, so that equal texts are equal values. */
char *setting_describe(const Setting *setting, const json_t *value);

/* Puts the file's settings into a swarm, or into the request that founds one. */
void settings_put(json_t *swarm, const json_t *wanted);

/* The reverse, with every key. */
json_t *settings_read(const json_t *swarm);
