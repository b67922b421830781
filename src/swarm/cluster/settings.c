#include "swarm/cluster/settings.h"

static const Setting table[] = {
    {"address_pools", "DefaultAddrPool", .fixed = true, .otherwise = "[\"10.0.0.0/8\"]"},
    {"subnet_size", "SubnetSize", .fixed = true, .otherwise = "24", SUBNET_SIZE_BOUNDS},
    {"data_path_port", "DataPathPort", .fixed = true, .otherwise = "4789", DATA_PATH_PORT_BOUNDS},
    {"task_history", "Spec.Orchestration.TaskHistoryRetentionLimit", .otherwise = "0"},
    {"certificate_expiry", "Spec.CAConfig.NodeCertExpiry", .is_duration = true, .otherwise = "0",
     LIFETIME_BOUNDS},
    {"autolock", "Spec.EncryptionConfig.AutoLockManagers", .otherwise = "false"},
    {0},
};

const Setting *settings_table(void)
{
    return table;
}

char *setting_describe(const Setting *setting, const json_t *value)
{
    json_auto_t *otherwise = json_loads(setting->otherwise, JSON_DECODE_ANY, NULL);
    value = json_is_blank(value) ? otherwise : value;
    if (setting->is_duration)
        return duration_format(json_integer_value(value));
    if (!json_is_array(value))
        return json_format(value, 0);
    json_auto_t *set = json_sorted_set(value);
    return json_join(set, ", ");
}

void settings_put(json_t *swarm, const json_t *wanted)
{
    for (const Setting *setting = table; setting->key; setting++)
        if (json_at(wanted, setting->key))
            json_put(swarm, setting->path, json_deep_copy(json_at(wanted, setting->key)));
}

json_t *settings_read(const json_t *swarm)
{
    json_t *settings = json_object();
    for (const Setting *setting = table; setting->key; setting++) {
        const json_t *value = json_at(swarm, setting->path);
        json_put(settings, setting->key,
                 json_is_blank(value) ? json_loads(setting->otherwise, JSON_DECODE_ANY, NULL)
                                      : json_deep_copy(value));
    }
    return settings;
}
