#include "swarm/cluster/token.h"

#include "swarm/spec/object.h"

#include <inttypes.h>

static const TokenKind kinds[] = {
    {"worker", "/swarm", "JoinTokens.Worker", "rotateWorkerToken", true},
    {"manager", "/swarm", "JoinTokens.Manager", "rotateManagerToken", true},
    {"unlock", "/swarm/unlockkey", "UnlockKey", "rotateManagerUnlockKey", false},
};

const TokenKind *token_kind(const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_equal(kinds[i].name, name))
            return &kinds[i];
    fail(error, ERROR_INVALID, "a token is worker, manager or unlock, not \"%s\"", name);
    return NULL;
}

static bool rotate_token(const Inventory *inventory, const TokenKind *kind, GError **error)
{
    g_autofree char *path = g_strdup_printf("/swarm/update?version=%" PRId64 "&%s=true",
                                            object_version(inventory->swarm), kind->rotation);
    json_auto_t *reply =
        machine_call(inventory->manager,
                     &(EngineRequest){"POST", path, json_at(inventory->swarm, "Spec")}, error);
    return reply != NULL;
}

json_t *token_fetch(const Inventory *inventory, const TokenKind *kind, bool rotate, GError **error)
{
    if (!kind->joins && !json_flag(inventory->swarm, "Spec.EncryptionConfig.AutoLockManagers")) {
        fail(error, ERROR_NOT_FOUND, "the swarm has no unlock key, since autolock is off");
        return NULL;
    }
    if (rotate && !rotate_token(inventory, kind, error))
        return NULL;
    json_auto_t *reply =
        machine_call(inventory->manager, &(EngineRequest){.path = kind->path}, error);
    if (!reply)
        return NULL;

    const char *token = json_text(reply, kind->member);
    const char *address = json_text(inventory->manager->node, "ManagerStatus.Addr");
    /* The command is for pasting into a shell. */
    g_autofree char *words = g_strconcat(token, address, NULL);
    if (!*token || !g_regex_match_simple("^[\\w.:+/=\\[\\]-]+\\z", words, 0, 0)) {
        engine_protocol_error(inventory->manager->engine, "its token or address is not one", error);
        return NULL;
    }
    if (!kind->joins)
        return json_pack("{ss}", "token", token);
    return json_pack("{ssssso}", "token", token, "address", address, "command",
                     json_sprintf("docker swarm join --token %s %s", token, address));
}
