/* Functions on numbers. */
#include "template/functions_internal.h"

#include "base/each.h"

#include <float.h>

static const Value *absolute(const FunctionCall *call)
{
    Value *result = number_new(call->eval);
    mpfr_abs(result->number, call->at[0]->number, MPFR_RNDN);
    return result;
}

static const Value *round_off(const FunctionCall *call)
{
    Value *result = number_new(call->eval);
    mpfr_rint(result->number, call->at[0]->number, (mpfr_rnd_t)call->function->variant);
    if (mpfr_zero_p(result->number))
        mpfr_set_zero(result->number, 1); /* ceil(-0.5) is 0, not -0 */
    return result;
}

static const Value *sign(const FunctionCall *call)
{
    int64_t integer = call_integer(call, 0);
    return number_from_integer(call->eval, (integer > 0) - (integer < 0));
}

static const Value *fold(Evaluation *eval, Arithmetic *operation, const Value *list)
{
    const Value *result = NULL;
    EACH (const Value, item, list->items) {
        const Value *number = value_as(eval, item, VALUE_NUMBER);
        if (!(result = result ? number_compute(eval, operation, result, number) : number))
            return NULL;
    }
    return result ?: evaluation_fail(eval, "the list is empty");
}

static const Value *minimum(const FunctionCall *call)
{
    return fold(call->eval, mpfr_min, call->all);
}

static const Value *maximum(const FunctionCall *call)
{
    return fold(call->eval, mpfr_max, call->all);
}

static const Value *sum(const FunctionCall *call)
{
    return fold(call->eval, mpfr_add, call->at[0]);
}

/* Here alone, Terraform computes with doubles. */
static const Value *power(const FunctionCall *call)
{
    Value *result = number_new(call->eval);
    MPFR_DECL_INIT(exponent, DBL_MANT_DIG);
    mpfr_set_prec(result->number, DBL_MANT_DIG);
    mpfr_set(result->number, call->at[0]->number, MPFR_RNDN);
    mpfr_set(exponent, call->at[1]->number, MPFR_RNDN);
    mpfr_pow(result->number, result->number, exponent, MPFR_RNDN);
    return number_checked(call->eval, result);
}

static const Value *parse_integer(const FunctionCall *call)
{
    const char *text = call->at[0]->text, *digits = text + (*text == '-' || *text == '+');
    int64_t base = call_integer(call, 1);
    if (base < 2 || base > 36)
        return evaluation_fail(call->eval, "the base must be from 2 to 36");
    bool valid = *digits;
    for (const char *c = digits; *c; c++)
        valid &= g_ascii_isalnum(*c) &&
                 (g_ascii_isdigit(*c) ? *c - '0' : g_ascii_tolower(*c) - 'a' + 10) < base;
    if (!valid)
        return evaluation_fail(call->eval, "the string spells no whole number in this base");
    Value *result = number_new(call->eval);
    mpfr_set_str(result->number, text, (int)base, MPFR_RNDN);
    return number_checked(call->eval, result);
}

const Function number_functions[] = {
    {"abs", "n", absolute},
    {"ceil", "n", round_off, MPFR_RNDU},
    {"floor", "n", round_off, MPFR_RNDD},
    {"max", "nn*", maximum},
    {"min", "nn*", minimum},
    {"parseint", "si", parse_integer},
    {"pow", "nn", power},
    {"signum", "i", sign},
    {"sum", "l", sum},
    {0},
};
