/* Functions on numbers. */
#include "template/functions.h"

#include "base/each.h"

#include <float.h>

static const Value *absolute(const FunctionCall *call)
{
    Value *result = number_new(call->run);
    mpfr_abs(result->number, call->at[0]->number, MPFR_RNDN);
    return result;
}

static const Value *round_off(const FunctionCall *call)
{
    Value *result = number_new(call->run);
    mpfr_rint(result->number, call->at[0]->number, (mpfr_rnd_t)call->function->variant);
    if (mpfr_zero_p(result->number))
        mpfr_set_zero(result->number, 1); /* ceil(-0.5) is 0, not -0 */
    return result;
}

static const Value *sign(const FunctionCall *call)
{
    int64_t integer = call_integer(call, 0);
    return number_from_integer(call->run, (integer > 0) - (integer < 0));
}

static const Value *fold(Evaluation *run, Arithmetic *operation, const Value *list)
{
    const Value *result = NULL;
    EACH (const Value, item, list->items) {
        const Value *number = value_as(run, item, VALUE_NUMBER);
        if (!(result = result ? number_compute(run, operation, result, number) : number))
            return NULL;
    }
    return result ?: run_fail(run, "the list is empty");
}

static const Value *minimum(const FunctionCall *call)
{
    return fold(call->run, mpfr_min, call->all);
}

static const Value *maximum(const FunctionCall *call)
{
    return fold(call->run, mpfr_max, call->all);
}

static const Value *sum(const FunctionCall *call)
{
    return fold(call->run, mpfr_add, call->at[0]);
}

/* Here alone, Terraform computes with doubles. */
static const Value *power(const FunctionCall *call)
{
    Value *result = number_new(call->run);
    MPFR_DECL_INIT(exponent, DBL_MANT_DIG);
    mpfr_set_prec(result->number, DBL_MANT_DIG);
    mpfr_set(result->number, call->at[0]->number, MPFR_RNDN);
    mpfr_set(exponent, call->at[1]->number, MPFR_RNDN);
    mpfr_pow(result->number, result->number, exponent, MPFR_RNDN);
    return number_checked(call->run, result);
}

static const Value *parse_integer(const FunctionCall *call)
{
    const char *text = call->at[0]->text, *digits = text + (*text == '-' || *text == '+');
    int64_t base = call_integer(call, 1);
    if (base < 2 || base > 36)
        return run_fail(call->run, "the base must be from 2 to 36");
    bool valid = *digits;
    for (const char *c = digits; *c; c++)
        valid &= g_ascii_isalnum(*c) &&
                 (g_ascii_isdigit(*c) ? *c - '0' : g_ascii_tolower(*c) - 'a' + 10) < base;
    if (!valid)
        return run_fail(call->run, "the string spells no whole number in this base");
    Value *result = number_new(call->run);
    mpfr_set_str(result->number, text, (int)base, MPFR_RNDN);
    return number_checked(call->run, result);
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
