/* From syntax to values. */
#include "template/syntax_internal.h"

#include "base/each.h"

/* The variables of one iteration of a loop. */
typedef struct Iteration Iteration;
struct Iteration {
    const Node *loop;
    const Value *key, *item;
    const Iteration *outer;
};

static const Value *evaluate(Evaluation *eval, const Node *node, const Iteration *iteration);

static const Value *evaluate_as(Evaluation *eval, const Node *node, const Iteration *iteration,
                                ValueKind kind)
{
    const Value *value = evaluate(eval, node, iteration);
    return kind == VALUE_NULL ? value : value_as(eval, value, kind);
}

static const Value *evaluate_constant(G_GNUC_UNUSED Evaluation *eval, const Node *node,
                                      G_GNUC_UNUSED const Iteration *iteration)
{
    return node->value;
}

static const Value *evaluate_variable(Evaluation *eval, const Node *node,
                                      const Iteration *iteration)
{
    for (; iteration; iteration = iteration->outer) {
        if (g_str_equal(iteration->loop->name, node->name))
            return iteration->item;
        if (g_strcmp0(iteration->loop->key_name, node->name) == 0)
            return iteration->key;
    }
    return map_get(eval->variables, node->name);
}

static const Value *loop_subject(Evaluation *eval, const Node *loop, const Iteration *iteration)
{
    const Value *subject = evaluate(eval, loop->subject, iteration);
    if (subject && !subject->items)
        return evaluation_fail(eval, "a loop takes a list or a map, not %s",
                               value_kind_name(subject->kind));
    return subject;
}

static Iteration iteration_at(Evaluation *eval, const Node *loop, const Value *subject,
                              size_t index, const Iteration *outer)
{
    Iteration iteration = {loop, NULL, value_item(subject, index), outer};
    if (loop->key_name)
        iteration.key = subject->keys     ? value_key(subject, index)
                        : subject->is_set ? iteration.item
                                          : number_from_integer(eval, (int64_t)index);
    return iteration;
}

/* Directives write straight into `out`, so that nested ones make no strings of their own. */
static bool write_text(Evaluation *eval, const Node *node, const Iteration *iteration, GString *out)
{
    const Value *value = NULL;
    switch (node->kind) {
    case NODE_TEXT:
        EACH (const Node, part, node->items)
            if (!write_text(eval, part, iteration, out))
                return false;
        return evaluation_step(eval);
    case NODE_IF:
        value = evaluate_as(eval, node->condition, iteration, VALUE_BOOL);
        const Node *branch = value && value->truth ? node->body : node->otherwise;
        return value && (!branch || write_text(eval, branch, iteration, out));
    case NODE_REPEAT:
        value = loop_subject(eval, node, iteration);
        for (size_t i = 0; value && i < value_count(value); i++) {
            const Iteration inner = iteration_at(eval, node, value, i, iteration);
            if (!write_text(eval, node->body, &inner, out))
                return false;
        }
        return value;
    default:
        value = evaluate_as(eval, node, iteration, VALUE_STRING);
        return value && evaluation_append(eval, out, value->text, value->length);
    }
}

static const Value *evaluate_text(Evaluation *eval, const Node *node, const Iteration *iteration)
{
    g_autoptr(GString) out = g_string_new(NULL);
    if (!write_text(eval, node, iteration, out))
        return NULL;
    return string_take(eval, g_string_free(g_steal_pointer(&out), FALSE));
}

static const Value *evaluate_list(Evaluation *eval, const Node *node, const Iteration *iteration)
{
    Value *list = list_new(eval);
    EACH (const Node, item, node->items) {
        const Value *value = evaluate(eval, item, iteration);
        if (!node->ellipsis || item_index + 1 < node->items->len) {
            if (!list_add(eval, list, value))
                return NULL;
        } else if (!list_add_all(eval, list, value_as(eval, value, VALUE_LIST))) {
            return NULL;
        }
    }
    return list;
}

static const Value *evaluate_map(Evaluation *eval, const Node *node, const Iteration *iteration)
{
    Value *map = map_new(eval);
    for (guint i = 0; each_item(node->items, i); i += 2) {
        const Value *key = evaluate_as(eval, node->items->pdata[i], iteration, VALUE_STRING);
        if (!key || !map_put(eval, map, key, evaluate(eval, node->items->pdata[i + 1], iteration)))
            return NULL;
    }
    return map;
}

static bool collect(Evaluation *eval, const Node *loop, const Iteration *iteration, Value *result)
{
    if (!loop->key)
        return list_add(eval, result, evaluate(eval, loop->body, iteration));
    const Value *key = evaluate_as(eval, loop->key, iteration, VALUE_STRING);
    if (!key)
        return false;
    Value *earlier = (Value *)map_get(result, key->text);
    if (earlier && !loop->ellipsis)
        return evaluation_fail(
            eval, "two items have this key; to group them, put \"...\" after the value");
    const Value *item = evaluate(eval, loop->body, iteration);
    if (!loop->ellipsis)
        return map_put(eval, result, key, item);
    Value *group = earlier ?: list_new(eval);
    result->weight -= earlier ? key->weight + earlier->weight : 0; /* it is counted again below */
    return list_add(eval, group, item) && map_put(eval, result, key, group);
}

static const Value *collect_all(Evaluation *eval, const Node *loop, const Value *subject,
                                const Iteration *iteration)
{
    Value *result = loop->key ? map_new(eval) : list_new(eval);
    for (size_t i = 0; subject && i < value_count(subject); i++) {
        const Iteration inner = iteration_at(eval, loop, subject, i, iteration);
        const Value *wanted =
            loop->condition ? evaluate_as(eval, loop->condition, &inner, VALUE_BOOL) : NULL;
        if (loop->condition && !wanted)
            return NULL;
        if ((!wanted || wanted->truth) && !collect(eval, loop, &inner, result))
            return NULL;
    }
    return subject ? result : NULL;
}

static const Value *evaluate_for(Evaluation *eval, const Node *node, const Iteration *iteration)
{
    return collect_all(eval, node, loop_subject(eval, node, iteration), iteration);
}

/* To a splat, null is an empty list, and any other single value a list of one. */
static const Value *evaluate_splat(Evaluation *eval, const Node *node, const Iteration *iteration)
{
    const Value *subject = evaluate(eval, node->subject, iteration);
    if (!subject || subject->kind == VALUE_LIST)
        return collect_all(eval, node, subject, iteration);
    Value *list = list_new(eval);
    bool listed = subject->kind == VALUE_NULL || list_add(eval, list, subject);
    return listed ? collect_all(eval, node, list, iteration) : NULL;
}

static const Value *evaluate_index(Evaluation *eval, const Node *node, const Iteration *iteration)
{
    const Value *subject = evaluate(eval, node->subject, iteration);
    const Value *key = subject ? evaluate(eval, node->key, iteration) : NULL;
    if (!key)
        return NULL;
    eval->offset = node->offset;
    if (!subject->items || subject->is_set)
        return evaluation_fail(eval, "%s has no keys or indexes",
                               subject->is_set ? "a set" : value_kind_name(subject->kind));
    if (subject->kind == VALUE_MAP) {
        if (!(key = value_as(eval, key, VALUE_STRING)))
            return NULL;
        /* A computed key is a value, and so may be secret. */
        return map_get(subject, key->text)
                   ?: evaluation_fail(eval, "the map has no key %s",
                                      node->key->value ? evaluation_quote(eval, key->text)
                                                       : "of this value");
    }
    int64_t index = 0;
    if (!number_to_integer(eval, key, &index))
        return NULL;
    if (index < 0 || index >= (int64_t)value_count(subject))
        return evaluation_fail(eval, "the index is outside the list, whose length is %zu",
                               value_count(subject));
    return value_item(subject, (size_t)index);
}

/* try() gives its first argument that works, and can() whether its only one does. */
static const Value *evaluate_attempts(Evaluation *eval, const Node *call,
                                      const Iteration *iteration)
{
    bool asks = g_str_equal(call->function->name, "can");
    if (!function_takes(eval, call->function, call->items ? call->items->len : 0))
        return NULL;
    EACH (const Node, attempt, call->items) {
        if (!evaluation_recover(eval))
            return NULL;
        const Value *value = evaluate(eval, attempt, iteration);
        if (value)
            return asks ? bool_new(eval, true) : value;
    }
    return asks && evaluation_recover(eval) ? bool_new(eval, false) : NULL;
}

static const Value *evaluate_call(Evaluation *eval, const Node *node, const Iteration *iteration)
{
    if (!node->function->call)
        return evaluate_attempts(eval, node, iteration);
    const Value *arguments = evaluate_list(eval, node, iteration);
    eval->offset = node->offset;
    return arguments ? function_call(eval, node->function, arguments) : NULL;
}

static const Value *evaluate_operation(Evaluation *eval, const Node *node,
                                       const Iteration *iteration)
{
    const Operator *operation = node->operation;
    const Value *left = NULL;
    if (node->subject && !(left = evaluate_as(eval, node->subject, iteration, operation->operands)))
        return NULL;
    if (left && operation->operands == VALUE_BOOL && left->truth == operation->decisive)
        return left;
    const Value *right = evaluate_as(eval, node->body, iteration, operation->operands);
    eval->offset = node->offset;
    return right ? operation->apply(eval, operation, left, right) : NULL;
}

/* The other branch may fail. If it does not, it affects the type: true ? 1 : "a" is "1". */
static const Value *evaluate_conditional(Evaluation *eval, const Node *node,
                                         const Iteration *iteration)
{
    const Value *condition = evaluate_as(eval, node->condition, iteration, VALUE_BOOL);
    const Value *chosen =
        condition ? evaluate(eval, condition->truth ? node->body : node->otherwise, iteration)
                  : NULL;
    if (!chosen)
        return NULL;
    const Value *other = evaluate(eval, condition->truth ? node->otherwise : node->body, iteration);
    if (!other)
        return evaluation_recover(eval) ? chosen : NULL;

    eval->offset = node->offset;
    Value *both = list_new(eval);
    const Value *unified = list_add(eval, both, chosen) && list_add(eval, both, other)
                               ? value_unify(eval, both)
                               : NULL;
    return unified ? value_item(unified, 0) : NULL;
}

/* Leaves the offset at `node`, so that an error about its value is reported there. */
static const Value *evaluate(Evaluation *eval, const Node *node, const Iteration *iteration)
{
    static const Value *(*const by_kind[])(Evaluation *, const Node *, const Iteration *) = {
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
    eval->offset = node->offset;
    const Value *value = evaluation_step(eval) ? by_kind[node->kind](eval, node, iteration) : NULL;
    eval->offset = node->offset;
    return value;
}

const Value *evaluate_template(Evaluation *eval, const Node *root)
{
    return evaluate(eval, root, NULL);
}
