#include "template/functions_internal.h"

#include "base/each.h"

static const Function *const tables[] = {
    string_functions, pattern_functions, format_functions,   list_functions,    map_functions,
    type_functions,   number_functions,  encoding_functions, address_functions,
};

const Function *function_find(Guess *guess)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const Function *function = tables[i]; function->name; function++)
            if (g_str_equal(function->name, guess->written))
                return function;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const Function *function = tables[i]; function->name; function++)
            guess_consider(guess, function->name);
    return NULL;
}

static size_t parameter_count(const Function *function)
{
    return strcspn(function->signature, "?*");
}

bool function_takes(Evaluation *eval, const Function *function, size_t count)
{
    size_t most = parameter_count(function);
    char ending = function->signature[most];
    size_t least = ending ? most - 1 : most;
    if (count >= least && (count <= most || ending == '*'))
        return true;
    size_t bound = count < least ? least : most;
    return evaluation_fail(eval, "%s() takes %s%zu argument%s, not %zu", function->name,
                           !ending         ? ""
                           : count < least ? "at least "
                                           : "at most ",
                           bound, plural((int64_t)bound), count);
}

static const Value *as_strings(Evaluation *eval, const Value *list)
{
    if (!list)
        return NULL;
    Value *strings = list_new(eval);
    EACH (const Value, item, list->items)
        if (!list_add(eval, strings, value_as(eval, item, VALUE_STRING)))
            return NULL;
    return strings;
}

static const Value *convert_argument(Evaluation *eval, const Value *value, char letter)
{
    int64_t integer = 0;
    switch (letter) {
    case 's':
        return value_as(eval, value, VALUE_STRING);
    case 'n':
        return value_as(eval, value, VALUE_NUMBER);
    case 'i':
        return number_to_integer(eval, value, &integer) ? number_from_integer(eval, integer) : NULL;
    case 'm':
        return value_as(eval, value, VALUE_MAP);
    case 'l':
        return value_as(eval, value, VALUE_LIST);
    case 'L':
        return as_strings(eval, value_as(eval, value, VALUE_LIST));
    case 'a':
        return value->kind == VALUE_NULL ? evaluation_fail(eval, "expected a value, not null")
                                         : value;
    default:
        return value;
    }
}

/* Adds to the fault where it arose: in an argument counted from 1, or in the function. */
static const Value *blame(Evaluation *eval, const Function *function, size_t argument)
{
    g_autofree char *cause = eval->fault;
    eval->fault = argument
                      ? g_strdup_printf("argument %zu of %s(): %s", argument, function->name, cause)
                      : g_strdup_printf("%s(): %s", function->name, cause);
    return NULL;
}

const Value *function_call(Evaluation *eval, const Function *function, const Value *arguments)
{
    size_t count = value_count(arguments);
    if (!function_takes(eval, function, count))
        return NULL;
    Value *converted = list_new(eval);
    for (size_t i = 0; i < count; i++) {
        char letter = function->signature[MIN(i, parameter_count(function) - 1)];
        if (!list_add(eval, converted, convert_argument(eval, value_item(arguments, i), letter)))
            return blame(eval, function, i + 1);
    }
    const FunctionCall call = {eval, function, converted, (const Value **)converted->items->pdata,
                               count};
    return function->call(&call) ?: blame(eval, function, 0);
}

int64_t call_integer(const FunctionCall *call, size_t index)
{
    return mpfr_get_sj(call->at[index]->number, MPFR_RNDN);
}
