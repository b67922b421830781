/* An image's digest and platforms, from its registry. */
#include "serve/api/routes.h"

#include "image/registry.h"

#define PODMAN_CERTIFICATES "/etc/containers/certs.d"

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
static json_t *ask_registry(const Runtime *runtime, const json_t *input, const Cancel *cancel,
                            GError **error)
{
    g_autoptr(Image) image = image_parse(json_text(input, "Image"), error);
    if (!image)
        return NULL;
    g_autofree char *own = g_build_filename(g_get_home_dir(), ".config/containers/certs.d", NULL);
    g_autofree char *own_for_it = g_build_filename(own, image->registry, NULL);
    const RegistryAccess access = {
        json_text_or(input, "Auth", NULL),
        registry_is_insecure(json_at(runtime->info, "RegistryConfig"), image->registry),
        g_file_test(own_for_it, G_FILE_TEST_IS_DIR) ? own : PODMAN_CERTIFICATES,
        DEFAULT_REQUEST_TIMEOUT / 2, cancel};

    json_auto_t *descriptor = NULL;
    json_auto_t *platforms = registry_resolve(image, &access, &descriptor, error);
    return platforms ? json_pack("{sOso}", "Descriptor", descriptor, "Platforms",
                                 describe_platforms(platforms))
                     : NULL;
}

static json_t *ask_docker(const Runtime *runtime, const json_t *input, const Cancel *cancel,
                          GError **error)
{
    g_autoptr(Engine) engine = runtime_connect(runtime, RUNTIME_TIMEOUT, cancel, error);
    g_autofree char *path = engine_path("distribution", json_text(input, "Image"), "/json");
    const EngineRequest request = {.path = path,
                                   .registry_auth = json_text_or(input, "Auth", NULL)};
    return engine ? engine_call(engine, &request, error) : NULL;
}

static void look_up(const Runtime *runtime, const json_t *input, Connection *connection)
{
    g_autoptr(GError) error = NULL;
    json_t *facts = (runtime->is_podman ? ask_registry : ask_docker)(runtime, input,
                                                                     connection->closing, &error);
    int status = facts                            ? 200
                 : error->code == ERROR_NOT_FOUND ? 404
                 : error->code == ERROR_REFUSED   ? 401
                                                  : 500;
    connection_reply(connection, status, facts ?: error_body_new(error->message));
}

bool distribution_answer(ApiCall *call)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Image) image = image_parse(call->reference, &error);
    if (!image)
        return refuse_invalid(&call->refusal, "", "%s", error->message);
    call->response->async_handler = look_up;
    call->response->input =
        json_pack("{ssss*}", "Image", call->reference, "Auth", call->request->registry_auth);
    return true;
}
