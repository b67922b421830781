/* From syntax to values. */
#include "template/syntax.h"

#include "base/each.h"

/* The variables of one turn of a loop. */
typedef struct Turn Turn;
struct Turn {
    const Node *loop;
    const Value *key, *item;
    const Turn *outer;
};

static const Value *evaluate(Evaluation *run, const Node *node, const Turn *turn);

static const Value *evaluate_as(Evaluation *run, const Node *node, const Turn *turn, ValueKind kind)
{
    const Value *value = evaluate(run, node, turn);
    return kind == VALUE_NULL ? value : value_as(run, value, kind);
}

static const Value *evaluate_constant(G_GNUC_UNUSED Evaluation *run, const Node *node,
                                      G_GNUC_UNUSED const Turn *turn)
{
    return node->value;
}

static const Value *evaluate_variable(Evaluation *run, const Node *node, const Turn *turn)
{
    for (; turn; turn = turn->outer) {
        if (g_str_equal(turn->loop->name, node->name))
            return turn->item;
        if (g_strcmp0(turn->loop->key_name, node->name) == 0)
            return turn->key;
    }
    return map_get(run->variables, node->name);
}

static const Value *loop_subject(Evaluation *run, const Node *loop, const Turn *turn)
{
    const Value *subject = evaluate(run, loop->subject, turn);
    if (subject && !subject->items)
        return run_fail(run, "a loop takes a list or a map, not %s",
                        value_kind_name(subject->kind));
    return subject;
}

static Turn turn_at(Evaluation *run, const Node *loop, const Value *subject, size_t index,
                    const Turn *outer)
{
    Turn turn = {loop, NULL, value_item(subject, index), outer};
    if (loop->key_name)
        turn.key = subject->keys     ? value_key(subject, index)
                   : subject->is_set ? turn.item
                                     : number_from_integer(run, (int64_t)index);
    return turn;
}

/* Directives write straight into `out`, so that nested ones make no strings of their own. */
static bool write_text(Evaluation *run, const Node *node, const Turn *turn, GString *out)
{
    const Value *value = NULL;
    switch (node->kind) {
    case NODE_TEXT:
        EACH (const Node, part, node->items)
            if (!write_text(run, part, turn, out))
                return false;
        return run_step(run);
    case NODE_IF:
        value = evaluate_as(run, node->condition, turn, VALUE_BOOL);
        const Node *branch = value && value->truth ? node->body : node->otherwise;
        return value && (!branch || write_text(run, branch, turn, out));
    case NODE_REPEAT:
        value = loop_subject(run, node, turn);
        for (size_t i = 0; value && i < value_count(value); i++) {
            const Turn inner = turn_at(run, node, value, i, turn);
            if (!write_text(run, node->body, &inner, out))
                return false;
        }
        return value;
    default:
        value = evaluate_as(run, node, turn, VALUE_STRING);
        return value && run_append(run, out, value->text, value->length);
    }
}

static const Value *evaluate_text(Evaluation *run, const Node *node, const Turn *turn)
{
    g_autoptr(GString) out = g_string_new(NULL);
    if (!write_text(run, node, turn, out))
        return NULL;
    return string_take(run, g_string_free(g_steal_pointer(&out), FALSE));
}

static const Value *evaluate_list(Evaluation *run, const Node *node, const Turn *turn)
{
    Value *list = list_new(run);
    EACH (const Node, item, node->items) {
        const Value *value = evaluate(run, item, turn);
        if (!node->ellipsis || item_index + 1 < node->items->len) {
            if (!list_add(run, list, value))
                return NULL;
        } else if (!list_add_all(run, list, value_as(run, value, VALUE_LIST))) {
            return NULL;
        }
    }
    return list;
}

static const Value *evaluate_map(Evaluation *run, const Node *node, const Turn *turn)
{
    Value *map = map_new(run);
    for (guint i = 0; each_item(node->items, i); i += 2) {
        const Value *key = evaluate_as(run, node->items->pdata[i], turn, VALUE_STRING);
        if (!key || !map_put(run, map, key, evaluate(run, node->items->pdata[i + 1], turn)))
            return NULL;
    }
    return map;
}

static bool collect(Evaluation *run, const Node *loop, const Turn *turn, Value *result)
{
    if (!loop->key)
        return list_add(run, result, evaluate(run, loop->body, turn));
    const Value *key = evaluate_as(run, loop->key, turn, VALUE_STRING);
    if (!key)
        return false;
    Value *earlier = (Value *)map_get(result, key->text);
    if (earlier && !loop->ellipsis)
        return run_fail(run, "two items have this key; to group them, put \"...\" after the value");
    const Value *item = evaluate(run, loop->body, turn);
    if (!loop->ellipsis)
        return map_put(run, result, key, item);
    Value *group = earlier ?: list_new(run);
    result->weight -= earlier ? key->weight + earlier->weight : 0; /* it is about to count again */
    return list_add(run, group, item) && map_put(run, result, key, group);
}

static const Value *collect_all(Evaluation *run, const Node *loop, const Value *subject,
                                const Turn *turn)
{
    Value *result = loop->key ? map_new(run) : list_new(run);
    for (size_t i = 0; subject && i < value_count(subject); i++) {
        const Turn inner = turn_at(run, loop, subject, i, turn);
        const Value *wanted =
            loop->condition ? evaluate_as(run, loop->condition, &inner, VALUE_BOOL) : NULL;
        if (loop->condition && !wanted)
            return NULL;
        if ((!wanted || wanted->truth) && !collect(run, loop, &inner, result))
            return NULL;
    }
    return subject ? result : NULL;
}

static const Value *evaluate_for(Evaluation *run, const Node *node, const Turn *turn)
{
    return collect_all(run, node, loop_subject(run, node, turn), turn);
}

/* To a splat, null is an empty list, and any other single value a list of one. */
static const Value *evaluate_splat(Evaluation *run, const Node *node, const Turn *turn)
{
    const Value *subject = evaluate(run, node->subject, turn);
    if (!subject || subject->kind == VALUE_LIST)
        return collect_all(run, node, subject, turn);
    Value *list = list_new(run);
    bool listed = subject->kind == VALUE_NULL || list_add(run, list, subject);
    return listed ? collect_all(run, node, list, turn) : NULL;
}

static const Value *evaluate_index(Evaluation *run, const Node *node, const Turn *turn)
{
    const Value *subject = evaluate(run, node->subject, turn);
    const Value *key = subject ? evaluate(run, node->key, turn) : NULL;
    if (!key)
        return NULL;
    run->offset = node->offset;
    if (!subject->items || subject->is_set)
        return run_fail(run, "%s has no keys or indexes",
                        subject->is_set ? "a set" : value_kind_name(subject->kind));
    if (subject->kind == VALUE_MAP) {
        if (!(key = value_as(run, key, VALUE_STRING)))
            return NULL;
        /* A computed key is a value, and so may be secret. */
        return map_get(subject, key->text)
                   ?: run_fail(run, "the map has no key %s",
                               node->key->value ? run_quote(run, key->text) : "of this value");
    }
    int64_t index = 0;
    if (!number_to_integer(run, key, &index))
        return NULL;
    if (index < 0 || index >= (int64_t)value_count(subject))
        return run_fail(run, "the index is outside the list, whose length is %zu",
                        value_count(subject));
    return value_item(subject, (size_t)index);
}

/* try() gives its first argument that works, and can() whether its only one does. */
static const Value *evaluate_attempts(Evaluation *run, const Node *call, const Turn *turn)
{
    bool asks = g_str_equal(call->function->name, "can");
    if (!function_takes(run, call->function, call->items ? call->items->len : 0))
        return NULL;
    EACH (const Node, attempt, call->items) {
        if (!run_recover(run))
            return NULL;
        const Value *value = evaluate(run, attempt, turn);
        if (value)
            return asks ? bool_new(run, true) : value;
    }
    return asks && run_recover(run) ? bool_new(run, false) : NULL;
}

static const Value *evaluate_call(Evaluation *run, const Node *node, const Turn *turn)
{
    if (!node->function->call)
        return evaluate_attempts(run, node, turn);
    const Value *arguments = evaluate_list(run, node, turn);
    run->offset = node->offset;
    return arguments ? function_call(run, node->function, arguments) : NULL;
}

static const Value *evaluate_operation(Evaluation *run, const Node *node, const Turn *turn)
{
    const Operator *operation = node->operation;
    const Value *left = NULL;
    if (node->subject && !(left = evaluate_as(run, node->subject, turn, operation->operands)))
        return NULL;
    if (left && operation->operands == VALUE_BOOL && left->truth == operation->decisive)
        return left;
    const Value *right = evaluate_as(run, node->body, turn, operation->operands);
    run->offset = node->offset;
    return right ? operation->apply(run, operation, left, right) : NULL;
}

/* The other branch may fail. If it does not, it has a say in the type: true ? 1 : "a" is "1". */
static const Value *evaluate_conditional(Evaluation *run, const Node *node, const Turn *turn)
{
    const Value *condition = evaluate_as(run, node->condition, turn, VALUE_BOOL);
    const Value *chosen =
        condition ? evaluate(run, condition->truth ? node->body : node->otherwise, turn) : NULL;
    if (!chosen)
        return NULL;
    const Value *other = evaluate(run, condition->truth ? node->otherwise : node->body, turn);
    if (!other)
        return run_recover(run) ? chosen : NULL;

    run->offset = node->offset;
    Value *both = list_new(run);
    const Value *unified =
        list_add(run, both, chosen) && list_add(run, both, other) ? value_unify(run, both) : NULL;
    return unified ? value_item(unified, 0) : NULL;
}

/* Leaves the run at `node`, which is to blame if its value turns out not to fit. */
static const Value *evaluate(Evaluation *run, const Node *node, const Turn *turn)
{
    static const Value *(*const by_kind[])(Evaluation *, const Node *, const Turn *) = {
        [NODE_CONSTANT] = evaluate_constant,
        [NODE_VARIABLE] = evaluate_variable,
        [NODE_TEXT] = evaluate_text,
        [NODE_IF] = evaluate_text,
        [NODE_REPEAT] = evaluate_text,
        [NODE_LIST] = evaluate_list,
        [NODE_MAP] = evaluate_map,
        [NODE_FOR] = evaluate_for,
        [NODE_SPLAT] = evaluate_splat,
        [NODE_INDEX] = evaluate_index,
        [NODE_CALL] = evaluate_call,
        [NODE_OPERATION] = evaluate_operation,
        [NODE_CONDITIONAL] = evaluate_conditional,
    };
    run->offset = node->offset;
    const Value *value = run_step(run) ? by_kind[node->kind](run, node, turn) : NULL;
    run->offset = node->offset;
    return value;
}

const Value *evaluate_template(Evaluation *run, const Node *root)
{
    return evaluate(run, root, NULL);
}
