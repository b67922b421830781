#include "provider/framework/name_locks.h"

#include "provider/framework/provider.h"

ObjectAction call_record_action(const Call *call, const char *id, ObjectAction action)
{
    HOLD(&call->provider->lock);
    ObjectAction earlier =
        (ObjectAction)GPOINTER_TO_INT(g_hash_table_lookup(call->provider->actions, id));
    if (!earlier)
        g_hash_table_insert(call->provider->actions, g_strdup(id), GINT_TO_POINTER(action));
    return earlier;
}

static char *key_of(const Call *call, const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    return g_strjoin(" ", call->resource->name, valid, NULL);
}

static void free_lock(void *lock)
{
    g_mutex_clear(lock);
    g_free(lock);
}

static GMutex *find_lock(Provider *provider, const char *key)
{
    HOLD(&provider->lock);
    GMutex *lock = g_datalist_get_data(&provider->name_locks, key);
    if (!lock) {
        g_mutex_init(lock = g_new(GMutex, 1));
        g_datalist_set_data_full(&provider->name_locks, key, lock, free_lock);
    }
    return lock;
}

void call_lock_name(Call *call, const char *name)
{
    g_autofree char *key = key_of(call, name);
    GMutex *lock = find_lock(call->provider, key);
    g_mutex_lock(lock);
    call->name_locks = g_slist_prepend(call->name_locks, lock);
}

bool call_reserve_name(Call *call, const char *attribute, const char *name)
{
    g_autofree char *key = key_of(call, name);
    if (call_record_action(call, key, OBJECT_TAKEN_OVER) != OBJECT_TAKEN_OVER)
        return true;
    call_error(call, attribute, "two resources have the %s %s; give one another", attribute, name);
    return false;
}

void call_share_name(const Call *call, const char *name)
{
    g_autofree char *key = key_of(call, name);
    call_record_action(call, key, OBJECT_TAKEN_OVER);
}

bool call_release_name(const Call *call, const char *name)
{
    g_autofree char *key = key_of(call, name);
    return call_record_action(call, key, OBJECT_REMOVED) != OBJECT_TAKEN_OVER;
}

char *call_import_hint(const Call *call, const char *id)
{
    bool is_plain = !id[strspn(id, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.,:/@-")];
    g_autofree char *word = is_plain ? g_strdup(id) : g_shell_quote(id);
    return g_strdup_printf("adopt it with this resource's own name for NAME:\n"
                           "  tofu import %s.NAME %s",
                           call->resource->name, word);
}

char *call_name_taken_message(const Call *call, const char *what, const char *name, const char *id,
                              bool ours)
{
    g_autofree char *line = call_import_hint(call, id);
    return g_strdup_printf("a %s named %s exists, and %s; choose another name, or %s", what, name,
                           ours ? "differs from this one" : "something else made it", line);
}

void call_warn_name_is_taken(Call *call, const char *what, const char *name, const char *id)
{
    g_autofree char *line = call_import_hint(call, id);
    call_warn(call, "name",
              "a %s named %s exists; unless this plan removes it first, choose another name, or %s",
              what, name, line);
}

void call_warn_taken_over(Call *call, const char *what, const char *name)
{
    call_warn(call, NULL,
              "took over the %s %s; this provider had made it, and it is as configured. An apply "
              "that is cut short leaves such objects out of the state",
              what, name);
}
