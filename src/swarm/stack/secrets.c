#include "swarm/stack/secrets.h"

#include "base/bytes.h"
#include "base/each.h"
#include "base/fingerprint.h"
#include "base/threads.h"
#include "docker/errors.h"
#include "swarm/spec/service.h"

typedef struct {
    const Wanted *secret;
    char *like, *result;
    json_t *targets; /* the objects that get the result */
} Task;

struct Fingerprinting {
    Threads *pool;
    GPtrArray *tasks;
    GHashTable *shared; /* the Tasks of secrets with a fixed name, by that name */
};

static void task_free(void *data)
{
    Task *task = data;
    g_free(task->like);
    g_free(task->result);
    json_decref(task->targets);
    g_free(task);
}

static void compute(void *data, G_GNUC_UNUSED void *pool_data)
{
    Task *task = data;
    task->result = fingerprint_new(task->secret->data, task->like);
}

/* The live objects that may be versions of `secret`. */
static json_t *candidates(const Snapshot *snapshot, const json_t *versions, const Wanted *secret)
{
    json_t *namesake = snapshot_find(snapshot, KIND_SECRET, wanted_name(secret));
    return secret->fixed_name && namesake
               ? json_pack("[O]", namesake)
               : json_incref(json_object_get(versions, wanted_name(secret)));
}

/* All versions of a secret share a salt, so that one computation is compared with each. */
static const char *newest_fingerprint(const json_t *versions)
{
    const json_t *newest = NULL;
    JSON_EACH (version, versions)
        if (*object_label(version, LABEL_FINGERPRINT) &&
            object_version(version) >= object_version(newest))
            newest = version;
    return object_label(newest, LABEL_FINGERPRINT);
}

Fingerprinting *fingerprinting_new(void)
{
    Fingerprinting *work = g_new(Fingerprinting, 1);
    *work = (Fingerprinting){threads_start(compute, NULL, (int)g_get_num_processors()),
                             g_ptr_array_new_with_free_func(task_free),
                             g_hash_table_new(g_str_hash, g_str_equal)};
    return work;
}

/* Stacks that share a new secret must give it the same salt, or each would find it changed. */
static Task *task_for(Fingerprinting *work, const Wanted *secret, const char *like)
{
    Task *task = secret->fixed_name ? g_hash_table_lookup(work->shared, wanted_name(secret)) : NULL;
    if (task && g_bytes_equal(task->secret->data, secret->data))
        return task;
    task = g_new(Task, 1);
    *task = (Task){secret, g_strdup(like), .targets = json_array()};
    if (secret->fixed_name)
        g_hash_table_insert(work->shared, (char *)wanted_name(secret), task);
    g_ptr_array_add(work->tasks, task);
    threads_add(work->pool, task);
    return task;
}

void fingerprinting_add(Fingerprinting *work, const Snapshot *cluster, const Desired *desired,
                        json_t *fingerprints)
{
    json_auto_t *all = snapshot_versions(cluster, KIND_SECRET, desired->stack);
    EACH (const Wanted, secret, desired->objects[KIND_SECRET]) {
        if (!secret->data || secret->unread)
            continue;
        json_auto_t *versions = candidates(cluster, all, secret);
        const char *like = newest_fingerprint(versions);
        like = *like ? like : json_text(json_object_get(fingerprints, wanted_name(secret)), "");
        json_array_append(task_for(work, secret, like)->targets, fingerprints);
    }
}

bool fingerprinting_finish(Fingerprinting *work, GError **error)
{
    if (!work)
        return true;
    threads_finish(work->pool);
    bool complete = true;
    EACH (const Task, task, work->tasks)
        JSON_EACH (fingerprints, task->targets)
            complete &= json_object_set_new(fingerprints, wanted_name(task->secret),
                                            json_string(task->result)) == 0;
    g_hash_table_unref(work->shared);
    g_ptr_array_unref(work->tasks);
    g_free(work);
    return complete ||
           fail(error, ERROR_INVALID, "OpenSSL cannot compute scrypt here, which secrets need");
}

typedef struct {
    const json_t *secret;
    json_t *matches; /* by ID */
    GError **error;
} Probe;

/*
 * The manager checks an update's data before its version. So against version 0, which nothing has,
 * it always refuses, and its reason tells whether the data is the same.
 */
static void on_probe(const EngineReply *reply, void *data)
{
    g_autofree Probe *probe = data;
    const char *reason = reply->error ? reply->error->message : "it accepted a stale update";
    bool same = engine_error_has(reply->error, CAUSE_OUT_OF_SEQUENCE);
    if (same || engine_error_has(reply->error, CAUSE_ONLY_LABELS))
        json_object_set_new(probe->matches, object_id(probe->secret), json_boolean(same));
    else if (!*probe->error)
        fail(probe->error, ERROR_REFUSED, "the engine does not compare the secret %s: %s",
             object_name(probe->secret), reason);
}

static void send_probe(Engine *engine, const Probe *probe, GBytes *content)
{
    g_autofree char *data = bytes_to_base64(content);
    json_auto_t *body = json_deep_copy(json_at(probe->secret, "Spec"));
    json_put(body, "Data", json_string(data));
    g_autofree char *path =
        engine_update_path(kind_plural(KIND_SECRET), object_id(probe->secret), 0);
    engine_send(engine, &(EngineRequest){"POST", path, body}, on_probe,
                g_memdup2(probe, sizeof *probe));
}

bool secret_holds(Engine *engine, const json_t *secret, GBytes *content, bool *same, GError **error)
{
    GError *cause = NULL;
    json_auto_t *matches = json_object();
    send_probe(engine, &(Probe){secret, matches, &cause}, content);
    engine_run(engine);
    if (cause)
        g_propagate_error(error, cause);
    else
        *same = json_flag(json_object_get(matches, object_id(secret)), "");
    return !cause;
}

static const json_t *find_fingerprint(const json_t *versions, const json_t *fingerprint)
{
    JSON_EACH (version, versions)
        if (json_text_is(fingerprint, "", object_label(version, LABEL_FINGERPRINT)))
            return version;
    return NULL;
}

struct SecretProbes {
    Engine *engine;
    const Snapshot *cluster;
    json_t *in_use; /* as keys, the names that services refer to */
    GError *error;  /* the first */
};

SecretProbes *secret_probes_new(Engine *engine, const Snapshot *cluster)
{
    SecretProbes *probes = g_new(SecretProbes, 1);
    *probes = (SecretProbes){engine, cluster, json_object()};
    JSON_EACH_MEMBER (name, service, cluster->objects[KIND_SERVICE])
        service_note_uses(json_at(service, "Spec"), KIND_SECRET, probes->in_use);
    return probes;
}

void secret_probes_add(SecretProbes *probes, const Desired *desired, const json_t *fingerprints,
                       json_t *matches)
{
    json_auto_t *all = snapshot_versions(probes->cluster, KIND_SECRET, desired->stack);
    EACH (const Wanted, secret, desired->objects[KIND_SECRET]) {
        json_auto_t *versions = candidates(probes->cluster, all, secret);
        if (!secret->data || secret->unread)
            continue;
        const json_t *matching =
            find_fingerprint(versions, json_object_get(fingerprints, wanted_name(secret)));
        /* docker stack deploy takes the labels off the first version, and goes back to it. */
        JSON_EACH (live, versions)
            if (!*object_label(live, LABEL_FINGERPRINT) &&
                object_version(live) >= object_version(matching) &&
                (json_array_size(versions) == 1 ||
                 json_object_get(probes->in_use, object_name(live))))
                send_probe(probes->engine, &(Probe){live, matches, &probes->error}, secret->data);
    }
}

bool secret_probes_finish(SecretProbes *probes, GError **error)
{
    engine_run(probes->engine);
    bool answered = !probes->error;
    if (!answered)
        g_propagate_error(error, probes->error);
    json_decref(probes->in_use);
    g_free(probes);
    return answered;
}
