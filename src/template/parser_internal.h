/*
 * What the parsers of text and of expressions share.
 *
 * There is no separate lexer, as text and expressions nest within each other. Parsing stops at the
 * first fault, so no function restores the parser's state on its way out of one.
 */
#pragma once

#include "template/syntax_internal.h"

typedef struct {
    Evaluation *eval;
    const char *text, *next;
    GPtrArray *nodes;
    GPtrArray *locals; /* the names that enclosing loops give */
    unsigned depth;
    bool lines_matter; /* a line end ends the expression, as between the entries of a map */
    bool strips;       /* the last marker ended with "~}" */
} Parser;

/* Moves past spaces and comments, and returns what follows. */
const char *parser_peek(Parser *parser);

/* Each moves past what it names, if that comes next. */
bool parser_take(Parser *parser, const char *symbol);
bool parser_take_word(Parser *parser, const char *word);
const char *parser_take_name(Parser *parser);

/* Makes `place` the position of a fault, and returns the evaluation, for evaluation_fail(). */
Evaluation *parser_blame(Parser *parser, const char *place);

/* Fails, saying that `what` should come next. Returns NULL. */
void *parser_expected(Parser *parser, const char *what);
bool parser_expect(Parser *parser, const char *symbol);

/* Goes one level down, within the limit. The caller comes back up. */
bool parser_descend(Parser *parser);

Node *parser_node(Parser *parser, NodeKind kind, const char *start);

/* These two fail if they are given NULL. */
Node *parser_constant(Parser *parser, const char *start, const Value *value);
bool node_add(Node *node, const Node *item);

/* "KEY, NAME in SUBJECT". The names are known until parser_leave_loop(). */
bool parser_enter_loop(Parser *parser, Node *loop);
void parser_leave_loop(Parser *parser, const Node *loop);

/* parse_text.c: a whole file, or what follows the quote that opens a string. */
const Node *parse_template(Parser *parser, bool quoted);

/* parse_expression.c */
const Node *parse_expression(Parser *parser);

/* parse_expression.c: an expression that may span lines, and the symbol that closes it. */
const Node *parse_enclosed(Parser *parser, const char *closer);

/* parse_term.c: a literal, a variable, a call, or anything in brackets. */
const Node *parse_term(Parser *parser);
