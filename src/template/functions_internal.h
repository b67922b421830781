/* The functions that templates can call. */
#pragma once

#include "base/text.h"
#include "template/number_internal.h"

typedef struct Function Function;

typedef struct {
    Evaluation *eval;
    const Function *function;
    const Value *all;       /* the arguments as a list, converted as the signature says */
    const Value *const *at; /* the same, by position */
    size_t count;
} FunctionCall;

/*
 * A signature has a letter for each parameter:
 *
 *   s  a string     i  a whole number   l  a list              a  anything but null
 *   n  a number     m  a map            L  a list of strings   v  anything
 *
 * After the last letter, "?" makes it optional, and "*" stands for any number of it.
 */
struct Function {
    const char *name, *signature;
    const Value *(*call)(const FunctionCall *call); /* NULL if the evaluator does the work */
    int variant;                                    /* for functions that share their code */
};

/* The tables, one to a file. Each ends with a NULL name. */
extern const Function string_functions[], pattern_functions[], format_functions[], list_functions[],
    map_functions[], type_functions[], number_functions[], encoding_functions[],
    address_functions[];

/* The function named `guess->written`. If there is none, `guess` has considered them all. */
const Function *function_find(Guess *guess);

bool function_takes(Evaluation *eval, const Function *function, size_t count);
const Value *function_call(Evaluation *eval, const Function *function, const Value *arguments);

/* An argument that the signature calls a whole number. */
int64_t call_integer(const FunctionCall *call, size_t index);

/* patterns.c: replace(), for a search that is written /between slashes/. */
const Value *replace_pattern(Evaluation *eval, const Value *subject, const char *pattern,
                             const char *replacement);

/* encodings.c: as jsonencode(). */
const Value *value_to_json(Evaluation *eval, const Value *value);
