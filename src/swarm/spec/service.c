#include "swarm/spec/service.h"

#include "base/text.h"
#include "swarm/spec/constraint.h"

#include <inttypes.h>

static const struct {
    const char *name, *path;
} modes[] = {
    [MODE_REPLICATED] = {"replicated", "Mode.Replicated"},
    [MODE_GLOBAL] = {"global", "Mode.Global"},
    [MODE_REPLICATED_JOB] = {"replicated-job", "Mode.ReplicatedJob"},
    [MODE_GLOBAL_JOB] = {"global-job", "Mode.GlobalJob"},
};

const char *service_key(const char *name, const char *stack)
{
    size_t length = strlen(stack);
    return g_str_has_prefix(name, stack) && name[length] == '_' ? name + length + 1 : name;
}

Mode service_mode(const json_t *spec)
{
    for (Mode mode = 0; mode < G_N_ELEMENTS(modes); mode++)
        if (json_at(spec, modes[mode].path))
            return mode;
    return MODE_REPLICATED;
}

const char *mode_name(Mode mode)
{
    return modes[mode].name;
}

bool service_is_job(const json_t *spec)
{
    Mode mode = service_mode(spec);
    return mode == MODE_REPLICATED_JOB || mode == MODE_GLOBAL_JOB;
}

bool service_is_global(const json_t *spec)
{
    Mode mode = service_mode(spec);
    return mode == MODE_GLOBAL || mode == MODE_GLOBAL_JOB;
}

bool service_runs_once(const json_t *spec)
{
    const char *condition = json_text(spec, "TaskTemplate.RestartPolicy.Condition");
    return service_is_job(spec) || g_str_equal(condition, "none") ||
           g_str_equal(condition, "on-failure");
}

int64_t service_task_count(const json_t *spec, const json_t *nodes)
{
    if (!service_is_global(spec)) {
        const json_t *count = json_at(spec, "Mode.Replicated.Replicas")
                                  ?: json_at(spec, "Mode.ReplicatedJob.TotalCompletions");
        return count ? json_integer_value(count) : 1;
    }
    int64_t count = 0;
    JSON_EACH (node, nodes)
        count += node_takes_tasks(node) && constraints_admit(json_at(spec, PATH_CONSTRAINTS), node);
    return count;
}

const Reference *service_reference(Kind kind)
{
    static const Reference references[] = {
        [KIND_NETWORK] = {PATH_NETWORKS, "Target", "Target"},
        [KIND_SECRET] = {CONTAINER "Secrets", "SecretName", "SecretID"},
        [KIND_CONFIG] = {CONTAINER "Configs", "ConfigName", "ConfigID"},
    };
    g_assert(kind < G_N_ELEMENTS(references));
    return &references[kind];
}

bool service_uses(const json_t *spec, Kind kind, const char *name)
{
    const Reference *reference = service_reference(kind);
    JSON_EACH (entry, json_at(spec, reference->list))
        if (json_text_is(entry, reference->name, name))
            return true;
    return false;
}

void service_note_uses(const json_t *spec, Kind kind, json_t *uses)
{
    const Reference *reference = service_reference(kind);
    JSON_EACH (entry, json_at(spec, reference->list))
        json_object_set(uses, json_text(entry, reference->name), json_at(spec, "Name"));
}

bool mount_is_local_volume(const json_t *mount)
{
    const json_t *driver = json_at(mount, "VolumeOptions.DriverConfig");
    /* With a device, the local driver mounts something else, such as a network share. */
    return json_text_is(mount, "Type", "volume") && *json_text(mount, "Source") &&
           g_str_equal(json_text_or(driver, "Name", "local"), "local") &&
           !json_at(driver, "Options.device");
}

bool mounts_share_driver(const json_t *a, const json_t *b)
{
    a = json_at(a, "VolumeOptions.DriverConfig");
    b = json_at(b, "VolumeOptions.DriverConfig");
    const json_t *of_a = json_at(a, "Options"), *of_b = json_at(b, "Options");
    return g_str_equal(json_text_or(a, "Name", "local"), json_text_or(b, "Name", "local")) &&
           (json_same(of_a, of_b) || (json_is_blank(of_a) && json_is_blank(of_b)));
}

bool network_is_predefined(const char *name)
{
    return g_strv_contains(WORDS("host", "bridge", "none", "default"), name);
}

static const char *port_protocol(const json_t *port)
{
    return json_text_or(port, "Protocol", "tcp");
}

static bool port_is_on_host(const json_t *port)
{
    return json_text_is(port, "PublishMode", "host");
}

bool ports_overlap(const json_t *a, const json_t *b)
{
    int64_t published = json_int(a, "PublishedPort");
    return published && published == json_int(b, "PublishedPort") &&
           g_str_equal(port_protocol(a), port_protocol(b));
}

bool ports_conflict(const json_t *a, const json_t *b)
{
    return ports_overlap(a, b) && !(port_is_on_host(a) && port_is_on_host(b));
}

char *port_format(const json_t *port)
{
    GString *text = g_string_new(NULL);
    if (json_int(port, "PublishedPort"))
        g_string_append_printf(text, "%" PRId64 ":", json_int(port, "PublishedPort"));
    g_string_append_printf(text, "%" PRId64 "/%s%s", json_int(port, "TargetPort"),
                           port_protocol(port), port_is_on_host(port) ? " (host)" : "");
    return g_string_free(text, FALSE);
}

bool service_takes_room(const json_t *spec)
{
    JSON_EACH (port, json_at(spec, PATH_PORTS))
        if (json_text_is(port, "PublishMode", "host"))
            return true;
    return !json_is_blank(json_at(spec, "TaskTemplate.Resources.Reservations"));
}

char *port_key(const json_t *port)
{
    return g_strdup_printf("%" PRId64 "/%s", json_int(port, "PublishedPort"), port_protocol(port));
}

void service_index_ports(const char *name, const json_t *ports, json_t *index)
{
    JSON_EACH (port, ports) {
        g_autofree char *key = port_key(port);
        if (json_int(port, "PublishedPort"))
            json_array_append_new(json_ensure_array(index, key),
                                  json_pack("{sssO}", "service", name, "port", port));
    }
}

bool task_is_alive(const json_t *task)
{
    static const char *const ended[] = {"complete", "shutdown", "failed", "rejected",
                                        "remove",   "orphaned", NULL};
    return !g_strv_contains(ended, json_text(task, "Status.State"));
}

bool task_is_placed(const json_t *task)
{
    return task_is_alive(task) &&
           !g_strv_contains(WORDS("new", "pending"), json_text(task, "Status.State"));
}

bool task_is_wanted(const json_t *task)
{
    static const char *const wanted[] = {"ready", "running", "complete", NULL};
    return task_is_alive(task) && g_strv_contains(wanted, json_text(task, "DesiredState"));
}

bool task_has_failed(const json_t *task)
{
    return json_text_is(task, "Status.State", "failed") ||
           json_text_is(task, "Status.State", "rejected");
}

const char *node_title(const json_t *node)
{
    return json_text_or(node, "Description.Hostname", object_id(node));
}

bool node_is_up(const json_t *node)
{
    return json_text_is(node, "Status.State", "ready");
}

bool node_loses_tasks(const json_t *node)
{
    return json_text_is(node, "Status.State", "down") ||
           json_text_is(node, "Spec.Availability", "drain");
}

bool node_takes_tasks(const json_t *node)
{
    return node_is_up(node) && json_text_is(node, "Spec.Availability", "active");
}

bool engine_lists_plugin(const json_t *engine, const char *type, const char *name)
{
    JSON_EACH (plugin, json_at(engine, "Plugins")) {
        const char *own = json_text(plugin, "Name");
        if (json_text_is(plugin, "Type", type) && g_str_has_prefix(own, name) &&
            g_strv_contains(WORDS("", ":latest"), own + strlen(name)))
            return true;
    }
    return false;
}
