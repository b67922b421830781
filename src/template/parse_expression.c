/* Parsing what joins terms: indexes, splats, operators and conditionals. */
#include "template/parser_internal.h"

/* No variable of the user's can have this name. */
#define SPLAT_ITEM "*"

const Node *parse_enclosed(Parser *parser, const char *closer)
{
    bool lines_mattered = parser->lines_matter;
    parser->lines_matter = false;
    const Node *node = parse_expression(parser);
    if (!node || !parser_expect(parser, closer))
        return NULL;
    parser->lines_matter = lines_mattered;
    return node;
}

/* What follows a dot: a name, or the old spelling of an index. */
static const Node *parse_attribute(Parser *parser)
{
    const char *start = parser_peek(parser);
    size_t digits = strspn(start, "0123456789");
    parser->next += digits;
    const char *name = digits ? start : parser_take_name(parser);
    if (!name)
        return parser_expected(parser, "a name after the dot");
    return parser_constant(parser, start, string_new(parser->eval, name, digits ?: strlen(name)));
}

static const Node *parse_suffixes(Parser *parser, const Node *subject, bool only_dots);

/* "[*]" applies all that follows to each item; the older ".*" only what follows with dots. */
static const Node *parse_splat(Parser *parser, const Node *subject, const char *start)
{
    Node *splat = parser_node(parser, NODE_SPLAT, start);
    Node *item = parser_node(parser, NODE_VARIABLE, start);
    splat->subject = subject;
    splat->name = item->name = SPLAT_ITEM;
    if (*start == '[' && !parser_expect(parser, "]"))
        return NULL;
    splat->body = parse_suffixes(parser, item, *start == '.');
    return splat->body ? splat : NULL;
}

static const Node *parse_suffixes(Parser *parser, const Node *subject, bool only_dots)
{
    unsigned depth = parser->depth;
    while (subject) {
        const char *start = parser_peek(parser);
        bool dot = start[0] == '.' && start[1] != '.';
        if (!dot && (*start != '[' || only_dots))
            break;
        parser->next++;
        if (!parser_descend(parser))
            return NULL;
        if (parser_take(parser, "*")) {
            subject = parse_splat(parser, subject, start);
            continue;
        }
        Node *index = parser_node(parser, NODE_INDEX, start);
        index->subject = subject;
        index->key = dot ? parse_attribute(parser) : parse_enclosed(parser, "]");
        subject = index->key ? index : NULL;
    }
    parser->depth = depth;
    return subject;
}

static const Node *parse_operations(Parser *parser, int weakest);

static const Node *parse_operation(Parser *parser, const Node *left, const Operator *operation)
{
    Node *node = parser_node(parser, NODE_OPERATION, parser->next);
    parser->next += strlen(operation->symbol);
    node->subject = left;
    node->operation = operation;
    node->body =
        parser_descend(parser) ? parse_operations(parser, operation->precedence + 1) : NULL;
    return node->body ? node : NULL;
}

static const Node *parse_operations(Parser *parser, int weakest)
{
    unsigned depth = parser->depth;
    const Operator *operation = operator_at(parser_peek(parser), true);
    const Node *left = operation ? parse_operation(parser, NULL, operation)
                                 : parse_suffixes(parser, parse_term(parser), false);
    while (left && (operation = operator_at(parser_peek(parser), false)) &&
           operation->precedence >= weakest)
        left = parse_operation(parser, left, operation);
    parser->depth = depth;
    return left;
}

static const Node *parse_conditional(Parser *parser, const Node *condition)
{
    Node *node = parser_node(parser, NODE_CONDITIONAL, parser->next - 1);
    node->condition = condition;
    bool parsed = (node->body = parse_expression(parser)) && parser_expect(parser, ":") &&
                  (node->otherwise = parse_expression(parser));
    return parsed ? node : NULL;
}

const Node *parse_expression(Parser *parser)
{
    const Node *node = parser_descend(parser) ? parse_operations(parser, 0) : NULL;
    if (node && parser_take(parser, "?"))
        node = parse_conditional(parser, node);
    parser->depth--;
    return node;
}
