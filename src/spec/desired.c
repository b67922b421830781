#include "spec/desired.h"

static void wanted_free(void *data)
{
    Wanted *wanted = data;
    json_decref(wanted->spec);
    g_bytes_unref(wanted->data);
    json_decref(wanted->platform);
    json_decref(wanted->ignored);
    json_decref(wanted->dockers_reading);
    g_free(wanted);
}

Desired *desired_new(const char *stack, Origins *origins)
{
    Desired *desired = g_new0(Desired, 1);
    desired->stack = g_strdup(stack);
    desired->origins = origins;
    for (Kind kind = 0; kind < KINDS; kind++) {
        desired->objects[kind] = g_ptr_array_new_with_free_func(wanted_free);
        desired->by_name[kind] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        desired->dormant[kind] = json_object();
    }
    return desired;
}

void desired_free(Desired *desired)
{
    if (!desired)
        return;
    for (Kind kind = 0; kind < KINDS; kind++) {
        g_ptr_array_unref(desired->objects[kind]);
        g_hash_table_unref(desired->by_name[kind]);
        json_decref(desired->dormant[kind]);
    }
    origins_free(desired->origins);
    g_free(desired->stack);
    g_free(desired);
}

Wanted *desired_add(Desired *desired, Kind kind, json_t *spec, Position position)
{
    Wanted *wanted = g_new(Wanted, 1);
    *wanted = (Wanted){.kind = kind, .spec = spec, .position = position};
    g_ptr_array_add(desired->objects[kind], wanted);
    g_hash_table_insert(desired->by_name[kind], g_strdup(wanted_name(wanted)), wanted);
    return wanted;
}

Wanted *desired_find(const Desired *desired, Kind kind, const char *name)
{
    return g_hash_table_lookup(desired->by_name[kind], name);
}

Position desired_position(const Desired *desired, const Wanted *wanted, const char *path)
{
    Position position = origins_find(desired->origins, wanted->spec, path);
    return position.file ? position : wanted->position;
}

const char *wanted_name(const Wanted *wanted)
{
    return json_text(wanted->spec, "Name");
}
