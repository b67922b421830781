#include "swarm/spec/sync_record.h"

char *sync_record_name(const Owner *owner)
{
    /* An environment's name may be any text, so it only goes into the hash. */
    g_autofree char *both = g_strjoin("\n", owner->project, owner->environment, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);
    return g_strdup_printf("berth.%.32s.%.8s.sync", owner->project, hash);
}

json_t *sync_record_in(const json_t *config)
{
    const char *text = object_label(config, LABEL_SYNC);
    json_auto_t *record = *text ? json_loads(text, 0, NULL) : NULL;
    return json_int(record, "format") > 0 ? json_incref(record) : NULL;
}

json_t *sync_record_of(const Snapshot *cluster, const Owner *owner)
{
    g_autofree char *name = owner->project ? sync_record_name(owner) : NULL;
    return name ? sync_record_in(snapshot_find(cluster, KIND_CONFIG, name)) : NULL;
}

bool sync_record_is_running(const json_t *record, int64_t now)
{
    /* The heartbeat is written by a pass, so it may be one interval late. */
    double silence = (double)now - json_number_value(json_at(record, "written"));
    return json_flag(record, "running") &&
           silence <=
               2 * SYNC_HEARTBEAT_SECONDS + json_number_value(json_at(record, "interval_seconds"));
}

bool sync_is_running(const Snapshot *cluster, const Owner *owner)
{
    json_auto_t *record = sync_record_of(cluster, owner);
    return sync_record_is_running(record, cluster->time);
}
