/*
 * An image's digest and platforms, from its registry.
 *
 * If that gives none, an image that the runtime has under the tag is described, with its ID as the
 * digest. So a service is pinned to one build, and the next build is a change.
 */
#include "serve/api/internal.h"

#include "image/registry.h"
#include "image/registry_host.h"
#include "swarm/spec/service.h"

#define PODMAN_CERTIFICATES "/etc/containers/certs.d"

typedef struct {
    char *image;
    char *registry_auth; /* may be NULL */
    json_t *pins;        /* as keys, the digests that services have for this tag */
} Lookup;

static void lookup_free(void *data)
{
    Lookup *lookup = data;
    g_free(lookup->image);
    g_free(lookup->registry_auth);
    json_decref(lookup->pins);
    g_free(lookup);
}

static json_t *describe_platforms(const json_t *platforms)
{
    json_t *list = json_array();
    JSON_EACH (platform, platforms) {
        g_auto(GStrv) parts = g_strsplit(json_text(platform, ""), "/", 3);
        json_array_append_new(list, json_pack("{ssssss*}", "os", parts[0], "architecture", parts[1],
                                              "variant", parts[2]));
    }
    return list;
}

/* Podman's API has no such route. Its settings say which registries need no TLS. */
static json_t *ask_registry(const Runtime *runtime, const Lookup *lookup, const Cancel *cancel,
                            GError **error)
{
    g_autoptr(Image) image = image_parse(lookup->image, error);
    if (!image)
        return NULL;
    g_autofree char *user_certificates =
        g_build_filename(g_get_home_dir(), ".config/containers/certs.d", NULL);
    g_autofree char *registry_certificates =
        g_build_filename(user_certificates, image->registry, NULL);
    const RegistryAccess access = {
        lookup->registry_auth,
        registry_is_insecure(json_at(runtime->info, "RegistryConfig"), image->registry),
        g_file_test(registry_certificates, G_FILE_TEST_IS_DIR) ? user_certificates
                                                               : PODMAN_CERTIFICATES,
        DEFAULT_REQUEST_TIMEOUT / 2, cancel};

    json_auto_t *descriptor = NULL;
    json_auto_t *platforms = registry_resolve(image, &access, &descriptor, error);
    return platforms ? json_pack("{sOso}", "Descriptor", descriptor, "Platforms",
                                 describe_platforms(platforms))
                     : NULL;
}

static json_t *ask_docker(const Runtime *runtime, const Lookup *lookup, const Cancel *cancel,
                          GError **error)
{
    g_autoptr(Engine) engine = runtime_connect(runtime, RUNTIME_TIMEOUT, cancel, error);
    g_autofree char *path = engine_path("distribution", lookup->image, "/json");
    const EngineRequest request = {.path = path, .registry_auth = lookup->registry_auth};
    return engine ? engine_call(engine, &request, error) : NULL;
}

/* While a registry is down, an old copy of its tag must not replace what a service has from it. */
static bool runs_from_registry(const Runtime *runtime, Engine *engine, const Lookup *lookup,
                               const Image *image, const char *local_id)
{
    JSON_EACH_MEMBER (digest, value, lookup->pins) {
        g_autofree char *name = runtime_image_name(image, digest);
        if (!g_str_equal(digest, local_id) &&
            runtime_succeeded(runtime_inspect_image(runtime, engine, name, NULL)))
            return true;
    }
    return false;
}

static json_t *describe_local(const Runtime *runtime, const Lookup *lookup, const Cancel *cancel)
{
    g_autoptr(Image) image = image_parse(lookup->image, NULL);
    g_autoptr(Engine) engine = runtime_connect(runtime, RUNTIME_TIMEOUT, cancel, NULL);
    if (!engine)
        return NULL;
    json_auto_t *local = image->digest ? runtime_inspect_image(runtime, engine, image->digest, NULL)
                                       : runtime_find_tag(runtime, engine, image);
    const char *id = json_text(local, "Id");
    g_autofree char *digest = g_strconcat(strchr(id, ':') ? "" : "sha256:", id, NULL);
    if (!local || runs_from_registry(runtime, engine, lookup, image, digest))
        return NULL;
    return json_pack("{s{sssssi}s[{ssssss*}]}", "Descriptor", "mediaType",
                     "application/vnd.oci.image.config.v1+json", "digest", digest, "size", 0,
                     "Platforms", "os", json_text(local, "Os"), "architecture",
                     json_text(local, "Architecture"), "variant",
                     json_text_or(local, "Variant", NULL));
}

static Response look_up(const Runtime *runtime, const void *input, IncomingRequest *request)
{
    const Cancel *closing = &request->connection->loop->closing;
    g_autoptr(GError) error = NULL;
    json_t *body =
        (runtime->is_podman ? ask_registry : ask_docker)(runtime, input, closing, &error);
    body = body ?: describe_local(runtime, input, closing);
    if (body)
        return response_of_json(200, body);
    int status = error->code == ERROR_NOT_FOUND ? 404 : error->code == ERROR_REFUSED ? 401 : 500;
    return response_of_error(status, "%s", error->message);
}

static json_t *find_pins(const Manager *manager, const char *reference)
{
    json_t *pins = json_object();
    g_autofree char *brief = image_normalize(reference);
    json_auto_t *services = manager_select(manager, "services", NULL, NULL);
    JSON_EACH (service, services) {
        const char *image = json_text(service, "Spec." PATH_IMAGE), *at = strchr(image, '@');
        /* The search saves parsing most images, which a large plan would do for each of its own. */
        if (at && strstr(image, brief) && image_came_from(image, reference))
            json_object_set(pins, at + 1, json_true());
    }
    return pins;
}

bool distribution_get(ApiCall *call)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Image) image = image_parse(call->reference, &error);
    if (!image)
        return refuse_invalid(&call->refusal, "", "%s", error->message);
    const char *auth = call->request->registry_auth;
    Lookup *lookup = g_new(Lookup, 1);
    *lookup = (Lookup){g_strdup(call->reference), auth && *auth ? g_strdup(auth) : NULL,
                       find_pins(call->manager, call->reference)};
    call->response->async_handler = look_up;
    call->response->input = lookup;
    call->response->free_input = lookup_free;
    return true;
}
