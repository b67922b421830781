/* The provider "docker" block: its attributes and their checks. */
#include "provider/resources/resources.h"

#include "docker/context.h"

/* clang-format off */
static const Attribute registry_auth[] = {
    {"address", ATTR_STRING, ATTR_REQUIRED, "The registry's host, or its URL."},
    {"username", ATTR_STRING, 0, "The user; or else DOCKER_REGISTRY_USER. With one, no file is read."},
    {"password", ATTR_STRING, ATTR_SENSITIVE, "The password; or else DOCKER_REGISTRY_PASS."},
    {"config_file_content", ATTR_STRING, ATTR_SENSITIVE, "The text of a Docker config.json that has the credentials."},
    {"config_file", ATTR_STRING, 0, "The path of such a file; or else the Docker client's own."},
    {"auth_disabled", ATTR_BOOL, 0, "Send this registry no credentials."},
    {0},
};

static const Attribute attributes[] = {
    CONNECTION_ATTRIBUTES(0, "The engine: unix://, tcp:// or ssh://; or else DOCKER_HOST, DOCKER_CONTEXT or the default socket."),
    {"context", ATTR_STRING, 0, "The Docker context to use, in place of host."},
    {"disable_docker_daemon_check", ATTR_BOOL, 0, "Has no effect: the provider connects only when it has to."},
    {"registry_auth", ATTR_BLOCK_SET, 0, "Credentials for a registry. Services that use its images store them in the swarm.", .members = registry_auth},
    {0},
};
/* clang-format on */

/* Checked now: at the first connection, a bad host would look like an engine that is not up yet. */
static void check_host(Call *call)
{
    const EngineChoice choice = {json_text(call->config, "host")};
    g_auto(HttpTarget) target = {0};
    g_autoptr(GError) error = NULL;
    if (*choice.host && json_is_blank(json_at(call->config, "context")) &&
        !engine_address(&choice, &(DockerSettings){0}, &target, &error))
        call_pass_on(call, SEVERITY_ERROR, "host", error);
}

static bool validate(Call *call, G_GNUC_UNUSED GError **error)
{
    check_host(call);
    bool has_certificate = !json_is_blank(json_at(call->config, "cert_material"));
    if (has_certificate && !json_is_blank(json_at(call->config, "cert_path")))
        call_error(call, "cert_path", "cert_path and cert_material do not go together; keep one");
    JSON_EACH (block, json_at(call->config, "registry_auth"))
        if (json_is_object(block) && json_is_blank(json_at(block, "address")))
            call_error(call, "registry_auth", "the address of a registry_auth is empty");
    return true;
}

const Resource docker_block = {
    "docker",
    "Deploys to a Docker engine or swarm.",
    .attributes = attributes,
    .validate = validate,
};
