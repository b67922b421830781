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
} Task;

struct Fingerprinting {
    Threads *pool;
    GPtrArray *tasks;
};

static void task_free(void *data)
{
    Task *task = data;
    g_free(task->like);
    g_free(task->result);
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

Fingerprinting *fingerprinting_start(const Desired *desired, const Snapshot *snapshot,
                                     const json_t *earlier)
{
    Fingerprinting *work = g_new(Fingerprinting, 1);
    work->tasks = g_ptr_array_new_with_free_func(task_free);
    work->pool = threads_start(compute, NULL, (int)g_get_num_processors());
    json_auto_t *all = snapshot_versions(snapshot, KIND_SECRET, desired->stack);
    EACH (const Wanted, secret, desired->objects[KIND_SECRET]) {
        if (!secret->data)
            continue;
        json_auto_t *versions = candidates(snapshot, all, secret);
        Task *task = g_new(Task, 1);
        const char *like = newest_fingerprint(versions);
        *task = (Task){
            secret,
            g_strdup(*like ? like : json_text(json_object_get(earlier, wanted_name(secret)), ""))};
        g_ptr_array_add(work->tasks, task);
        threads_add(work->pool, task);
    }
    return work;
}

bool fingerprinting_finish(Fingerprinting *work, Snapshot *snapshot, GError **error)
{
    if (!work)
        return true;
    threads_finish(work->pool);
    bool complete = true;
    EACH (const Task, task, work->tasks)
        complete &= json_object_set_new(snapshot->fingerprints, wanted_name(task->secret),
                                        json_string(task->result)) == 0;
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

bool secrets_probe(Engine *engine, const Desired *desired, Snapshot *snapshot, GError **error)
{
    json_auto_t *in_use = json_object();
    JSON_EACH_MEMBER (name, service, snapshot->objects[KIND_SERVICE])
        service_note_uses(json_at(service, "Spec"), KIND_SECRET, in_use);
    GError *first = NULL;
    json_auto_t *all = snapshot_versions(snapshot, KIND_SECRET, desired->stack);
    EACH (const Wanted, secret, desired->objects[KIND_SECRET]) {
        json_auto_t *versions = candidates(snapshot, all, secret);
        if (!secret->data)
            continue;
        const json_t *matching = find_fingerprint(
            versions, json_object_get(snapshot->fingerprints, wanted_name(secret)));
        /* docker stack deploy takes the labels off the first version, and goes back to it. */
        JSON_EACH (live, versions)
            if (!*object_label(live, LABEL_FINGERPRINT) &&
                object_version(live) >= object_version(matching) &&
                (json_array_size(versions) == 1 || json_object_get(in_use, object_name(live))))
                send_probe(engine, &(Probe){live, snapshot->secret_matches, &first}, secret->data);
    }
    engine_run(engine);
    if (first)
        g_propagate_error(error, first);
    return !first;
}
