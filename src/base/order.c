#include "base/order.h"

void order_add_name(json_t *order, const char *name)
{
    json_ensure_object(order, name);
}

bool order_add(json_t *order, const char *later, const char *earlier)
{
    if (json_object_get(json_object_get(order, later), earlier))
        return true;
    json_auto_t *circle = order_chain(order, earlier, later);
    if (circle)
        return false;
    json_object_set(json_ensure_object(order, later), earlier, json_true());
    order_add_name(order, earlier);
    return true;
}

/* Returns whether `name` is new to `seen`. */
static bool visit(json_t *seen, const char *name)
{
    return !json_object_get(seen, name) && json_object_set(seen, name, json_true()) == 0;
}

static json_t *find_chain(const json_t *order, const char *from, const char *to, json_t *seen)
{
    if (g_str_equal(from, to))
        return json_pack("[s]", to);
    JSON_EACH_MEMBER (earlier, value, json_object_get(order, from)) {
        json_t *chain = visit(seen, earlier) ? find_chain(order, earlier, to, seen) : NULL;
        if (chain) {
            json_array_insert_new(chain, 0, json_string(from));
            return chain;
        }
    }
    return NULL;
}

json_t *order_chain(const json_t *order, const char *later, const char *earlier)
{
    json_auto_t *seen = json_object();
    return find_chain(order, later, earlier, seen);
}

static void append_in_order(const json_t *order, const char *name, json_t *seen, json_t *sorted)
{
    if (!visit(seen, name))
        return;
    JSON_EACH_MEMBER (earlier, value, json_object_get(order, name))
        append_in_order(order, earlier, seen, sorted);
    json_array_append_new(sorted, json_string(name));
}

json_t *order_sorted(const json_t *order)
{
    json_auto_t *seen = json_object();
    json_t *sorted = json_array();
    JSON_EACH_MEMBER (name, before, order)
        append_in_order(order, name, seen, sorted);
    return sorted;
}

static void find_nearest(const json_t *order, const char *name, const json_t *names, json_t *seen,
                         json_t *found)
{
    JSON_EACH_MEMBER (earlier, value, json_object_get(order, name)) {
        if (json_object_get(names, earlier))
            json_object_set(found, earlier, json_true());
        else if (visit(seen, earlier))
            find_nearest(order, earlier, names, seen, found);
    }
}

json_t *order_among(const json_t *order, const json_t *names)
{
    json_t *among = json_object();
    JSON_EACH_MEMBER (name, value, names) {
        json_auto_t *seen = json_object();
        find_nearest(order, name, names, seen, json_ensure_object(among, name));
    }
    return among;
}
