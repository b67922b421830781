/* Parsing the terms of an expression: literals, variables, calls, lists and maps. */
#include "template/parser_internal.h"

#include "base/each.h"
#include "base/text.h"

#define DIGITS "0123456789"

static const Node *parse_number(Parser *parser)
{
    const char *start = parser->next, *end = start + strspn(start, DIGITS);
    if (end[0] == '.' && g_ascii_isdigit(end[1]))
        end += 1 + strspn(end + 1, DIGITS);
    if (*end == 'e' || *end == 'E') {
        const char *exponent = end + 1 + (end[1] == '+' || end[1] == '-');
        end = g_ascii_isdigit(*exponent) ? exponent + strspn(exponent, DIGITS) : end;
    }
    parser->next = end;
    g_autofree char *text = g_strndup(start, (size_t)(end - start));
    return parser_constant(parser, start, number_parse(parser_blame(parser, start), text));
}

static void *refuse_name(Evaluation *eval, const char *what, const Guess *guess,
                         const char *otherwise)
{
    g_autofree char *hint = guess_hint(guess);
    return evaluation_fail(eval, "unknown %s %s%s", what, evaluation_quote(eval, guess->written),
                           *hint && !eval->options->secret ? hint : otherwise);
}

static const Node *parse_variable(Parser *parser, const char *name, const char *start)
{
    const Value *variables = parser->eval->variables;
    Node *node = parser_node(parser, NODE_VARIABLE, start);
    node->name = name;
    if (map_get(variables, name) ||
        g_ptr_array_find_with_equal_func(parser->locals, name, g_str_equal, NULL))
        return node;

    Guess guess = {.written = name};
    EACH (const char, local, parser->locals)
        guess_consider(&guess, local);
    EACH (const Value, key, variables->keys)
        guess_consider(&guess, key->text);
    return refuse_name(parser_blame(parser, start), "variable", &guess,
                       "; give it a value, or for a literal \"${\" write \"$${\"");
}

/* Expressions with commas between them, and perhaps one after. */
static const Node *parse_items(Parser *parser, Node *node, const char *closer)
{
    while (!parser_take(parser, closer)) {
        if (!node_add(node, parse_expression(parser)))
            return NULL;
        node->ellipsis = node->kind == NODE_CALL && parser_take(parser, "...");
        if (node->ellipsis || !parser_take(parser, ","))
            return parser_expect(parser, closer) ? node : NULL;
    }
    return node;
}

static const Node *parse_call(Parser *parser, const char *name, const char *start)
{
    Guess guess = {.written = name};
    Node *call = parser_node(parser, NODE_CALL, start);
    if (!(call->function = function_find(&guess)))
        return refuse_name(parser_blame(parser, start), "function", &guess, "");
    parser->lines_matter = false;
    return parse_items(parser, call, ")");
}

static const Node *parse_named(Parser *parser, const char *name, const char *start)
{
    if (parser_take(parser, "("))
        return parse_call(parser, name, start);
    if (g_str_equal(name, "null"))
        return parser_constant(parser, start, value_new(parser->eval, VALUE_NULL));
    if (g_str_equal(name, "true") || g_str_equal(name, "false"))
        return parser_constant(parser, start, bool_new(parser->eval, *name == 't'));
    return parse_variable(parser, name, start);
}

static const Node *parse_for(Parser *parser, const char *start)
{
    Node *loop = parser_node(parser, NODE_FOR, start);
    bool makes_map = *start == '{';
    if (!parser_enter_loop(parser, loop) || !parser_expect(parser, ":"))
        return NULL;
    if (makes_map && (!(loop->key = parse_expression(parser)) || !parser_expect(parser, "=>")))
        return NULL;
    if (!(loop->body = parse_expression(parser)))
        return NULL;
    loop->ellipsis = makes_map && parser_take(parser, "...");
    if (parser_take_word(parser, "if") && !(loop->condition = parse_expression(parser)))
        return NULL;
    parser_leave_loop(parser, loop);
    return parser_expect(parser, makes_map ? "}" : "]") ? loop : NULL;
}

/* A name alone is the key itself, not a variable. */
static const Node *parse_key(Parser *parser)
{
    const char *start = parser_peek(parser), *name = parser_take_name(parser);
    const char *after = parser_peek(parser);
    if (name && (after[0] == ':' || (after[0] == '=' && after[1] != '=')))
        return parser_constant(parser, start, string_new(parser->eval, name, strlen(name)));
    parser->next = start;
    return parse_expression(parser);
}

static const Node *parse_map(Parser *parser, const char *start)
{
    Node *map = parser_node(parser, NODE_MAP, start);
    while (!parser_take(parser, "}")) {
        parser->lines_matter = true;
        if (!node_add(map, parse_key(parser)) ||
            !(parser_take(parser, ":") || parser_expect(parser, "=")) ||
            !node_add(map, parse_expression(parser)))
            return NULL;
        if (!parser_take(parser, ",") && !parser_take(parser, "\n") && *parser->next != '}')
            return parser_expected(parser, "\",\", a new line or \"}\"");
        parser->lines_matter = false;
    }
    return map;
}

static const Node *parse_collection(Parser *parser, const char *start)
{
    parser->lines_matter = false;
    if (parser_take_word(parser, "for"))
        return parse_for(parser, start);
    return *start == '{' ? parse_map(parser, start)
                         : parse_items(parser, parser_node(parser, NODE_LIST, start), "]");
}

static const Node *parse_any_term(Parser *parser)
{
    const char *start = parser_peek(parser), *name = parser_take_name(parser);
    if (name)
        return parse_named(parser, name, start);
    if (g_ascii_isdigit(*start))
        return parse_number(parser);
    if (parser_take(parser, "\""))
        return parse_template(parser, true);
    if (parser_take(parser, "("))
        return parse_enclosed(parser, ")");
    if (parser_take(parser, "[") || parser_take(parser, "{"))
        return parse_collection(parser, start);
    return parser_expected(parser, start[0] == '<' && start[1] == '<'
                                       ? "a string in quotes: heredocs are not supported"
                                       : "an expression");
}

const Node *parse_term(Parser *parser)
{
    bool lines_mattered = parser->lines_matter;
    const Node *term = parse_any_term(parser);
    parser->lines_matter = lines_mattered;
    return term;
}
