#include "serve/store/state.h"

#include "image/reference.h"
#include "serve/store/crypto.h"
#include "swarm/spec/service.h"

#define CREDENTIALS_OF "credentials/"

enum { ID_LENGTH = 25 };

static const char *const memberships[] = {[MEMBERSHIP_IMPLICIT] = "",
                                          [MEMBERSHIP_INITIALIZED] = "initialized",
                                          [MEMBERSHIP_LEFT] = "left"};

/* In the format of Swarm's IDs. */
static char *new_id(G_GNUC_UNUSED void *data)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyz";
    g_autoptr(GBytes) random = crypto_random_bytes(ID_LENGTH);
    const guint8 *bytes = g_bytes_get_data(random, NULL);
    char *id = g_malloc0(ID_LENGTH + 1);
    for (size_t i = 0; i < ID_LENGTH; i++)
        id[i] = digits[bytes[i] % strlen(digits)];
    return id;
}

static int64_t now(G_GNUC_UNUSED void *data)
{
    return g_get_real_time();
}

static bool admit(Kind kind, const json_t *spec, Refusal *refusal, void *data)
{
    const State *state = data;
    return !state->admit || state->admit(kind, spec, refusal, state->admit_data);
}

static void put_entry(json_t *entries, const char *id, const char *collection, json_t *record)
{
    json_object_set_new(entries, id,
                        json_pack("{ssso}", "Collection", collection, "Record", record));
}

static bool create_swarm(State *state, GError **error)
{
    static const struct {
        const char *name, *driver, *scope;
    } networks[] = {{"ingress", "overlay", "swarm"},
                    {"bridge", "bridge", "local"},
                    {"host", "host", "local"},
                    {"none", "null", "local"}};

    g_autoptr(GDateTime) time = g_date_time_new_now_utc();
    g_autofree char *created = g_date_time_format_iso8601(time);
    json_auto_t *entries = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(networks); i++) {
        g_autofree char *id = new_id(NULL);
        put_entry(entries, id, "networks",
                  json_pack("{sssss{sssssss{}sb}}", "ID", id, "CreatedAt", created, "Spec", "Name",
                            networks[i].name, "Driver", networks[i].driver, "Scope",
                            networks[i].scope, "Labels", "Ingress", i == 0));
    }
    g_autofree char *id = new_id(NULL);
    g_autofree char *node_id = new_id(NULL);
    put_entry(entries, id, "swarm",
              json_pack("{ssssss}", "ID", id, "NodeID", node_id, "CreatedAt", created));
    return database_write(state->database, entries, error);
}

static void update_service_texts(const State *state, const json_t *changes)
{
    JSON_EACH_MEMBER (id, entry, changes) {
        if (json_is_null(entry))
            g_hash_table_remove(state->service_texts, id);
        else if (json_text_is(entry, "Collection", "services"))
            g_hash_table_insert(state->service_texts, g_strdup(id),
                                json_format(json_at(entry, "Record"), JSON_COMPACT));
    }
}

/* Takes over `record`. */
static void replace_swarm(State *state, json_t *record)
{
    json_decref(state->swarm);
    state->swarm = record;
}

/* Replaces the state with the database's content, and passes all of it to the observer. */
static bool load(State *state, GError **error)
{
    json_auto_t *entries = database_read(state->database, error);
    if (!entries)
        return false;
    json_auto_t *managed = json_array();
    json_object_clear(state->credentials);
    JSON_EACH_MEMBER (id, entry, entries) {
        if (json_text_is(entry, "Collection", "credentials"))
            json_object_set(state->credentials, id, json_at(entry, "Record"));
        else if (!json_text_is(entry, "Collection", "swarm"))
            json_array_append(managed, entry);
        else
            replace_swarm(state, json_incref(json_at(entry, "Record")));
    }

    const ManagerHooks hooks = {SERVE_API, .new_id = new_id, .now = now, .data = state,
                                .admit = admit};
    manager_free(state->manager);
    state->manager = manager_new(&hooks);
    g_auto(Refusal) refusal = {0};
    if (!manager_restore(state->manager, managed, &refusal))
        return fail(error, ERROR_INVALID, "in the database, %s; restore a backup", refusal.message);
    g_hash_table_remove_all(state->service_texts);
    update_service_texts(state, entries);
    if (state->observer)
        state->observer(entries, state->observer_data);
    return true;
}

State *state_open(Database *database, GError **error)
{
    g_autoptr(State) state = g_new(State, 1);
    *state = (State){
        .database = database,
        .credentials = json_object(),
        .changes = json_object(),
        .service_texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    if (!load(state, error) ||
        (!state->swarm && !(create_swarm(state, error) && load(state, error))))
        return NULL;
    return g_steal_pointer(&state);
}

void state_free(State *state)
{
    if (!state)
        return;
    manager_free(state->manager);
    json_decref(state->swarm);
    g_clear_error(&state->load_error);
    database_free(state->database);
    json_decref(state->credentials);
    json_decref(state->changes);
    g_hash_table_unref(state->service_texts);
    g_free(state);
}

void state_observe(State *state, StateObserver *observer, void *data)
{
    state->observer = observer;
    state->observer_data = data;
    load(state, &state->load_error);
}

static json_t *take_changes(State *state)
{
    json_t *changes = manager_take_changes(state->manager);
    /* Removing a service also removes its credentials. */
    JSON_EACH_MEMBER (id, entry, changes) {
        g_autofree char *key = json_is_null(entry) ? g_strconcat(CREDENTIALS_OF, id, NULL) : NULL;
        if (key && json_object_del(state->credentials, key) == 0)
            json_object_set(state->changes, key, json_null());
    }
    json_object_update(changes, state->changes);
    json_object_clear(state->changes);
    return changes;
}

/* Undoes a failed write by loading everything again, which is rare enough. Returns false. */
static bool undo(State *state)
{
    state->next_due = g_get_real_time() + G_USEC_PER_SEC;
    json_object_clear(state->changes);
    g_clear_error(&state->load_error);
    load(state, &state->load_error);
    return false;
}

bool state_commit(State *state, GError **error)
{
    if (state->load_error)
        return fail(error, ERROR_REFUSED, "%s", state->load_error->message) || undo(state);
    state->next_due = manager_orchestrate_due(state->manager);
    json_auto_t *changes = take_changes(state);
    if (!json_is_blank(changes) && !database_write(state->database, changes, error))
        return undo(state);
    update_service_texts(state, changes);
    if (state->observer)
        state->observer(changes, state->observer_data);
    return true;
}

Membership state_membership(const State *state)
{
    for (Membership membership = 0; membership < G_N_ELEMENTS(memberships); membership++)
        if (json_text_is(state->swarm, "Membership", memberships[membership]))
            return membership;
    return MEMBERSHIP_IMPLICIT;
}

void state_set_membership(State *state, Membership membership)
{
    json_put(state->swarm, "Membership", json_string(memberships[membership]));
    put_entry(state->changes, object_id(state->swarm), "swarm", json_incref(state->swarm));
}

const json_t *state_node(const State *state)
{
    return manager_find_node(state->manager, json_text(state->swarm, "NodeID"), NULL);
}

const char *state_service_text(const State *state, const json_t *service)
{
    return g_hash_table_lookup(state->service_texts, object_id(service));
}

void state_store_credentials(State *state, const json_t *service, const char *auth)
{
    g_autoptr(Image) image = image_parse(json_text(service, "Spec." PATH_IMAGE), NULL);
    if (!image)
        return;
    g_autofree char *key = g_strconcat(CREDENTIALS_OF, object_id(service), NULL);
    json_t *record = json_ensure_object(state->credentials, key);
    json_object_set_new(json_ensure_object(record, "Registries"), image->registry,
                        json_string(auth));
    put_entry(state->changes, key, "credentials", json_incref(record));
}

const char *state_find_credentials(const State *state, const char *service_id, const char *image)
{
    g_autoptr(Image) parsed = image_parse(image, NULL);
    g_autofree char *key = g_strconcat(CREDENTIALS_OF, service_id, NULL);
    const json_t *registries = json_at(json_object_get(state->credentials, key), "Registries");
    return parsed ? json_string_value(json_object_get(registries, parsed->registry)) : NULL;
}
