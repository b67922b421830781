#include "pipeline/graph.h"

#include "base/text.h"

typedef enum { UNSEEN, ON_PATH, CHECKED } Visit;

typedef struct {
    const json_t *items;
    const char *noun;
    const Origins *origins;
    Diagnostics *diagnostics;
    Visit *visits;
    json_t *path; /* of names */
} Walk;

int graph_find(const json_t *items, const char *name)
{
    JSON_EACH (item, items)
        if (json_text_is(item, "name", name))
            return (int)item_index;
    return -1;
}

char *graph_hint(const json_t *items, const char *name)
{
    Guess guess = {.written = name};
    JSON_EACH (item, items)
        guess_consider(&guess, json_text(item, "name"));
    return guess_hint(&guess);
}

static void report_unknown(const Walk *walk, const json_t *name)
{
    g_autofree char *hint = graph_hint(walk->items, json_text(name, ""));
    diagnose_error(walk->diagnostics, origins_of(walk->origins, name), "there is no %s \"%s\"%s",
                   walk->noun, json_text(name, ""), hint);
}

static void report_cycle(const Walk *walk, const json_t *name)
{
    g_autoptr(GString) cycle = g_string_new(NULL);
    JSON_EACH (member, walk->path)
        if (cycle->len || json_equal(member, name))
            g_string_append_printf(cycle, "%s -> ", json_text(member, ""));
    diagnose_error(walk->diagnostics, origins_of(walk->origins, name),
                   "depends_on goes in a cycle: %s%s", cycle->str, json_text(name, ""));
}

static void visit(const Walk *walk, size_t index)
{
    const json_t *item = json_array_get(walk->items, index);
    walk->visits[index] = ON_PATH;
    json_array_append_new(walk->path, json_string(json_text(item, "name")));
    JSON_EACH (name, json_at(item, "depends_on")) {
        int other = graph_find(walk->items, json_text(name, ""));
        if (other < 0)
            report_unknown(walk, name);
        else if (walk->visits[other] == ON_PATH)
            report_cycle(walk, name);
        else if (walk->visits[other] == UNSEEN)
            visit(walk, (size_t)other);
    }
    json_array_remove(walk->path, json_array_size(walk->path) - 1);
    walk->visits[index] = CHECKED;
}

void graph_check(const json_t *items, const char *noun, const Origins *origins,
                 Diagnostics *diagnostics)
{
    g_autofree Visit *visits = g_new0(Visit, json_array_size(items));
    json_auto_t *path = json_array();
    const Walk walk = {items, noun, origins, diagnostics, visits, path};
    JSON_EACH (item, items) {
        const char *name = json_text(item, "name");
        if (*name && graph_find(items, name) != (int)item_index)
            diagnose_error(diagnostics, origins_find(origins, item, "name"),
                           "there is a %s \"%s\" already", noun, name);
        if (visits[item_index] == UNSEEN)
            visit(&walk, item_index);
    }
}
