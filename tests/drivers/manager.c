/*
 * The manager behind a pipe, for tests that hold it against a real engine.
 *
 *   manager API
 *
 * Each line of input is a request in JSON, and is answered by a line: {"status", "body"} or
 * {"status", "message"}. A request's "id" is given to what it creates.
 */
#include "swarm/manager/manager.h"

#include <stdio.h>

typedef struct {
    const json_t *request;
    unsigned made;
} Driver;

static char *new_id(void *data)
{
    Driver *driver = data;
    const char *id = json_text(driver->request, "id");
    return *id ? g_strdup(id) : g_strdup_printf("made%u", ++driver->made);
}

static int64_t now(G_GNUC_UNUSED void *data)
{
    return g_get_real_time();
}

static void load(Manager *manager, const json_t *request)
{
    g_autoptr(Snapshot) snapshot = snapshot_new(0);
    json_array_extend(snapshot->nodes, json_at(request, "nodes"));
    for (Kind kind = 0; kind < KINDS; kind++)
        snapshot_add(snapshot, kind, json_at(request, kind_plural(kind)));
    manager_load(manager, snapshot);
}

static json_t *answer(Manager *manager, const json_t *request, Refusal *refusal)
{
    const char *collection = json_text(request, "collection");
    const Update update = {json_text(request, "reference"), json_int(request, "version"),
                           json_at(request, "spec"), json_flag(request, "rollback")};
    Kind kind = 0;
    while (kind < KINDS && !g_str_equal(kind_plural(kind), collection))
        kind++;

    if (json_text_is(request, "verb", "load"))
        load(manager, request);
    else if (json_text_is(request, "verb", "list"))
        return manager_list(manager, collection, json_at(request, "filters"), refusal);
    else if (json_text_is(request, "verb", "get"))
        return kind == KINDS ? json_deep_copy(manager_find_node(manager, update.reference, refusal))
                             : manager_get(manager, kind, update.reference,
                                           json_flag(request, "defaults"), refusal);
    else if (json_text_is(request, "verb", "create"))
        return json_deep_copy(json_at(manager_create(manager, kind, update.spec, refusal), "ID"));
    else if (json_text_is(request, "verb", "status"))
        return manager_service_status(manager, update.reference);
    else if (json_text_is(request, "verb", "orchestrate"))
        manager_orchestrate(manager, update.reference);
    else if (json_text_is(request, "verb", "remove"))
        kind == KINDS ? manager_remove_node(manager, update.reference, false, refusal)
                      : manager_remove(manager, kind, update.reference, refusal);
    else
        kind == KINDS ? manager_update_node(manager, &update, refusal)
                      : manager_update(manager, kind, &update, refusal);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    Driver driver = {0};
    const ManagerHooks host = {(int)g_ascii_strtoll(argv[1], NULL, 10), .instant_agents = true,
                               .new_id = new_id, .now = now, .data = &driver};
    g_autoptr(Manager) manager = manager_new(&host);
    for (json_t *request; (request = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL));) {
        g_auto(Refusal) refusal = {0};
        driver.request = request;
        json_t *body = answer(manager, request, &refusal);
        json_auto_t *reply = json_pack("{siso*ss*}", "status", refusal.status ?: 200, "body", body,
                                       "message", refusal.message);
        g_autofree char *line = json_format(reply, JSON_COMPACT);
        puts(line);
        fflush(stdout);
        json_decref(request);
    }
    return 0;
}
