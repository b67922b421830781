#include "docker/image_lookup.h"

#include "base/each.h"
#include "base/threads.h"
#include "image/registry_cache.h"
#include "image/registry_host.h"

#include <ifaddrs.h>
#include <netdb.h>

#define ROUTE_VARIABLE "BERTH_IMAGE_LOOKUP"

/* The engine is asked if a check fails, so a check need not be patient. */
#define CONNECT_TIMEOUT (3 * SECOND)
#define CHECK_TIMEOUT (10 * SECOND)

enum { PARALLEL_REGISTRIES = 16 };

typedef enum { ROUTE_AUTO, ROUTE_DIRECT, ROUTE_ENGINE } Route;

/* The checks of one registry. A thread has it to itself while they run. */
typedef struct {
    GPtrArray *checks;
    json_t *config, *notes;
    bool is_same_here; /* its name means to this machine what it means to the engine */
} Batch;

struct ImageLookup {
    Engine *engine;
    Route route;
    char *cache;
    json_t *notes;     /* {"Engine": {"Config", "IsHere"}, "Registries": {NAME: its notes}} */
    GPtrArray *checks; /* all that were ever started */
    guint started;     /* how many of them have been given to a thread */
    bool asks_engine;  /* /info is on its way */
    Threads *threads;
};

static Route choose_route(const DockerSettings *settings, Diagnostics *problems)
{
    static const char *const names[] = {
        [ROUTE_AUTO] = "auto", [ROUTE_DIRECT] = "direct", [ROUTE_ENGINE] = "engine"};
    const char *chosen = settings ? docker_settings_getenv(settings, ROUTE_VARIABLE) : NULL;
    for (Route route = 0; route < G_N_ELEMENTS(names); route++)
        if (!chosen || g_str_equal(chosen, names[route]))
            return route;
    if (problems)
        diagnose_warning(
            problems, NOWHERE,
            ROUTE_VARIABLE " must be auto, direct or engine; \"%s\" is taken as engine", chosen);
    return ROUTE_ENGINE;
}

ImageLookup *image_lookup_new(Engine *engine, const DockerSettings *settings, Diagnostics *problems)
{
    ImageLookup *lookup = g_new(ImageLookup, 1);
    *lookup = (ImageLookup){engine, choose_route(settings, problems),
                            registry_cache_directory(settings), json_object(),
                            g_ptr_array_new_with_free_func((GDestroyNotify)tag_check_free)};
    return lookup;
}

void image_lookup_free(ImageLookup *lookup)
{
    g_clear_pointer(&lookup->threads, threads_finish);
    g_ptr_array_unref(lookup->checks);
    json_decref(lookup->notes);
    g_free(lookup->cache);
    g_free(lookup);
}

json_t *image_lookup_notes(const ImageLookup *lookup)
{
    return lookup->notes;
}

static json_t *notes_on(const ImageLookup *lookup, const char *registry)
{
    return json_ensure_object(json_ensure_object(lookup->notes, "Registries"), registry);
}

static void run_batch(void *item, void *engine)
{
    g_autofree Batch *batch = item;
    g_autoptr(GPtrArray) checks = batch->checks;
    json_auto_t *config = batch->config;
    const char *registry = ((TagCheck *)checks->pdata[0])->image->registry;
    /* Only a certificate can show that a private name is the same host. No password goes to
     * another. */
    const RegistryAccess access = {
        .insecure = batch->is_same_here && !json_flag(batch->notes, "Unreachable") &&
                    registry_is_insecure(config, registry),
        .certificates = REGISTRY_CERTIFICATES,
        .timeout = MIN(engine_timeout(engine), CHECK_TIMEOUT),
        .cancel = engine_cancel(engine),
        .connect_timeout = CONNECT_TIMEOUT,
        .notes = batch->notes,
    };
    tag_checks_run(checks, &access);

    if (!batch->is_same_here || registry_may_have_mirror(config, registry))
        EACH (TagCheck, check, checks)
            check->state = check->state == TAG_MISSING ? TAG_UNKNOWN : check->state;
}

/* An engine's loopback addresses are not this machine's. With none left, no name is resolved. */
static void drop_loopback_ranges(json_t *config)
{
    json_auto_t *others = json_array();
    JSON_EACH (range, json_at(config, "InsecureRegistryCIDRs"))
        if (!json_text_is(range, "", "127.0.0.0/8") && !json_text_is(range, "", "::1/128"))
            json_array_append(others, range);
    if (!json_is_blank(config))
        json_put(config, "InsecureRegistryCIDRs", json_incref(others));
}

/* NULL if the registry is left to the engine. */
static Batch *batch_new(const ImageLookup *lookup, const char *registry)
{
    bool shares_names = json_flag(lookup->notes, "Engine.IsHere") || lookup->route == ROUTE_DIRECT;
    HostScope scope = shares_names ? HOST_PUBLIC : registry_host_scope(registry);
    if (scope == HOST_LOOPBACK)
        return NULL;
    Batch *batch = g_new(Batch, 1);
    *batch = (Batch){g_ptr_array_new(), json_deep_copy(json_at(lookup->notes, "Engine.Config")),
                     notes_on(lookup, registry), scope == HOST_PUBLIC};
    if (!shares_names)
        drop_loopback_ranges(batch->config);
    return batch;
}

/* Of an engine that does not answer, nothing is known, and its checks stay TAG_UNKNOWN. */
static void start_checks(ImageLookup *lookup)
{
    g_autoptr(GHashTable) batches = g_hash_table_new(g_str_hash, g_str_equal);
    for (; lookup->started < lookup->checks->len; lookup->started++) {
        TagCheck *check = lookup->checks->pdata[lookup->started];
        char *registry = check->image->registry;
        Batch *batch = g_hash_table_lookup(batches, registry);
        if (!batch && json_at(lookup->notes, "Engine") && (batch = batch_new(lookup, registry)))
            g_hash_table_insert(batches, registry, batch);
        if (batch)
            g_ptr_array_add(batch->checks, check);
    }
    GHashTableIter all;
    g_hash_table_iter_init(&all, batches);
    for (void *batch; g_hash_table_iter_next(&all, NULL, &batch);) {
        lookup->threads =
            lookup->threads ?: threads_start(run_batch, lookup->engine, PARALLEL_REGISTRIES);
        threads_add(lookup->threads, batch);
    }
}

static bool is_own_address(const char *address)
{
    struct ifaddrs *all = NULL;
    if (getifaddrs(&all) != 0)
        return false;
    bool found = false;
    for (const struct ifaddrs *one = all; one && !found; one = one->ifa_next) {
        char text[NI_MAXHOST];
        const struct sockaddr *own = one->ifa_addr;
        found = own &&
                getnameinfo(own,
                            own->sa_family == AF_INET ? sizeof(struct sockaddr_in)
                                                      : sizeof(struct sockaddr_in6),
                            text, sizeof text, NULL, 0, NI_NUMERICHOST) == 0 &&
                g_str_equal(text, address);
    }
    freeifaddrs(all);
    return found;
}

/* A socket alone does not tell: it may lead into a virtual machine, or out of a container. */
static bool runs_here(const Engine *engine, const json_t *info)
{
    return g_str_has_prefix(engine_name(engine), "unix://") &&
           json_text_is(info, "Name", g_get_host_name()) &&
           is_own_address(json_text(info, "Swarm.NodeAddr"));
}

static void on_info(const EngineReply *reply, void *data)
{
    ImageLookup *lookup = data;
    if (reply->status)
        json_put(lookup->notes, "Engine",
                 json_pack("{sO*sb}", "Config", json_at(reply->json, "RegistryConfig"), "IsHere",
                           runs_here(lookup->engine, reply->json)));
    lookup->asks_engine = false;
    if (!lookup->threads)
        start_checks(lookup);
}

static void ask_engine(ImageLookup *lookup)
{
    if (json_at(lookup->notes, "Engine") || lookup->asks_engine)
        return;
    lookup->asks_engine = true;
    engine_send(lookup->engine, &(EngineRequest){.path = "/info"}, on_info, lookup);
}

const TagCheck *image_lookup_check(ImageLookup *lookup, const char *reference, const char *auth)
{
    TagCheck *check = lookup->route == ROUTE_ENGINE ? NULL : tag_check_new(reference, auth);
    if (!check)
        return NULL;
    g_ptr_array_add(lookup->checks, check);
    ask_engine(lookup);
    return check;
}

void image_lookup_wait(ImageLookup *lookup)
{
    engine_run(lookup->engine);
    g_clear_pointer(&lookup->threads, threads_finish);
    start_checks(lookup);
    g_clear_pointer(&lookup->threads, threads_finish);
}

json_t *image_lookup_platforms(ImageLookup *lookup, const char *reference, const char *digest,
                               const char *auth, GError **error)
{
    json_t *platforms = registry_cache_find(lookup->cache, digest);
    if (platforms)
        return platforms;
    g_autofree char *pinned = image_pin(reference, digest);
    g_autoptr(Image) image = image_parse(pinned, error);
    if (!image)
        return NULL;
    ask_engine(lookup);
    image_lookup_wait(lookup);

    /* Only this failure is sure to come again. Here no engine can step in, so others are tried. */
    json_t *notes = notes_on(lookup, image->registry);
    if (json_at(notes, "Timeout")) {
        fail(error, ERROR_TIMED_OUT, "%s", json_text(notes, "Timeout"));
        return NULL;
    }
    const RegistryAccess access = {
        auth,
        registry_is_insecure(json_at(lookup->notes, "Engine.Config"), image->registry),
        REGISTRY_CERTIFICATES,
        engine_timeout(lookup->engine),
        engine_cancel(lookup->engine),
        CONNECT_TIMEOUT,
        .notes = notes};
    g_autoptr(GError) cause = NULL;
    platforms = registry_platforms(image, &access, &cause);
    if (platforms) {
        registry_cache_store(lookup->cache, digest, platforms);
        return platforms;
    }
    if (cause->code == ERROR_TIMED_OUT)
        json_put(notes, "Timeout", json_string(cause->message));
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

/* berth cannot verify an engine's answer against the digest, so it holds for that engine alone. */
static char *cache_key(const ImageLookup *lookup, const char *reference, const char *digest)
{
    g_autofree char *image = image_repository_digest(reference, digest);
    g_autofree char *both = g_strconcat(engine_name(lookup->engine), " ", image, NULL);
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);
    return image ? g_strconcat("sha256:", sum, NULL) : NULL;
}

json_t *image_lookup_recall(const ImageLookup *lookup, const char *reference, const char *digest)
{
    g_autofree char *key = cache_key(lookup, reference, digest);
    return key ? registry_cache_find(lookup->cache, key) : NULL;
}

void image_lookup_remember(const ImageLookup *lookup, const char *reference, const char *digest,
                           const json_t *platforms)
{
    g_autofree char *key = cache_key(lookup, reference, digest);
    json_auto_t *known = key ? registry_cache_find(lookup->cache, key) : NULL;
    if (key && !known)
        registry_cache_store(lookup->cache, key, platforms);
}
