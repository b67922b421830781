/* A parsed template, and what evaluates it. */
#pragma once

#include "template/functions_internal.h"

typedef enum {
    NODE_CONSTANT,    /* value */
    NODE_VARIABLE,    /* name */
    NODE_TEXT,        /* items, one after the other */
    NODE_IF,          /* %{ if condition } body %{ else } otherwise */
    NODE_REPEAT,      /* %{ for key_name, name in subject } body */
    NODE_LIST,        /* [items] */
    NODE_MAP,         /* {items}, where keys and values alternate */
    NODE_FOR,         /* [for key_name, name in subject : key => body if condition] */
    NODE_SPLAT,       /* subject[*] body, where the body starts from the variable `name` */
    NODE_INDEX,       /* subject[key], and subject.key */
    NODE_CALL,        /* function(items) */
    NODE_OPERATION,   /* subject operation body; a prefix has no subject */
    NODE_CONDITIONAL, /* condition ? body : otherwise */
} NodeKind;

typedef struct Operator Operator;
typedef struct Node Node;

struct Node {
    NodeKind kind;
    size_t offset;
    const Value *value;
    const char *name, *key_name;
    const Function *function;
    const Operator *operation;
    const Node *subject, *key, *condition, *body, *otherwise;
    GPtrArray *items;
    bool ellipsis; /* a call spreads its last argument; a `for` groups values by key */
};

typedef struct {
    const Node *root;
    GPtrArray *nodes;
} Syntax;

/* parser.c: also checks each name, to find mistakes even in a branch that is not taken. */
Syntax *syntax_parse(Evaluation *eval, const char *text);
void syntax_free(Syntax *syntax);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Syntax, syntax_free)

/* evaluate.c: a string. */
const Value *evaluate_template(Evaluation *eval, const Node *root);

enum { PRECEDENCE_PREFIX = 7 };

struct Operator {
    const char *symbol;
    int precedence;
    ValueKind operands; /* VALUE_NULL takes any */
    const Value *(*apply)(Evaluation *eval, const Operator *self, const Value *left,
                          const Value *right);
    Arithmetic *arithmetic;
    bool if_less, if_equal, if_greater; /* what a comparison gives */
    bool decisive;                      /* the boolean operand that decides the result alone */
};

/* operators.c: the prefix or infix operator that `text` starts with, or NULL. */
const Operator *operator_at(const char *text, bool prefix);
