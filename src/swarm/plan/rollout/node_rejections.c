#include "swarm/plan/rollout/node_rejections.h"

enum { NAMES_SHOWN = 4, REASONS_SHOWN = 8 };

/* Returns how many were left out. */
static size_t keep_first(json_t *list, size_t most)
{
    size_t count = json_array_size(list);
    while (json_array_size(list) > most)
        json_array_remove(list, json_array_size(list) - 1);
    return count - json_array_size(list);
}

char *names_list(const json_t *names)
{
    json_auto_t *sorted = json_sorted_set(names);
    size_t more = keep_first(sorted, NAMES_SHOWN);
    g_autofree char *shown = json_join(sorted, ", ");
    return more ? g_strdup_printf("%s and %zu more", shown, more) : g_steal_pointer(&shown);
}

char *node_rejections_list(const json_t *rejections, const char *separator)
{
    json_auto_t *lines = json_array();
    JSON_EACH_MEMBER (reason, nodes, rejections) {
        g_autofree char *names = names_list(nodes);
        json_array_append_new(lines, json_sprintf("%s: %s", names, reason));
    }
    json_auto_t *sorted = json_sorted_set(lines);
    size_t more = keep_first(sorted, REASONS_SHOWN);
    if (more)
        json_array_append_new(sorted, json_sprintf("and %zu more reasons", more));
    return json_join(sorted, separator);
}
