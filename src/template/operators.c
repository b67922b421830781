#include "template/syntax_internal.h"

static const Value *calculate(Evaluation *eval, const Operator *self, const Value *left,
                              const Value *right)
{
    return number_compute(eval, self->arithmetic, left, right);
}

/* Terraform rounds at each step, so a fraction's remainder is not that of mpfr_fmod(). */
static int remainder_of(mpfr_ptr result, mpfr_srcptr a, mpfr_srcptr b, mpfr_rnd_t rounding)
{
    if (mpfr_zero_p(b))
        return mpfr_set(result, a, rounding);
    mpfr_div(result, a, b, rounding);
    mpfr_trunc(result, result);
    mpfr_mul(result, result, b, rounding);
    return mpfr_sub(result, a, result, rounding);
}

static const Value *compare(Evaluation *eval, const Operator *self, const Value *left,
                            const Value *right)
{
    int order = value_compare(left, right);
    return bool_new(eval, order < 0   ? self->if_less
                          : order > 0 ? self->if_greater
                                      : self->if_equal);
}

static const Value *connect(G_GNUC_UNUSED Evaluation *eval, const Operator *self, const Value *left,
                            const Value *right)
{
    return left->truth == self->decisive ? left : right;
}

static const Value *negate(Evaluation *eval, G_GNUC_UNUSED const Operator *self,
                           G_GNUC_UNUSED const Value *left, const Value *right)
{
    if (right->kind == VALUE_BOOL)
        return bool_new(eval, !right->truth);
    Value *result = number_new(eval);
    mpfr_neg(result->number, right->number, MPFR_RNDN);
    return result;
}

/* A symbol stands before those that it starts with. */
static const Operator operators[] = {
    {"||", 1, VALUE_BOOL, connect, .decisive = true},
    {"&&", 2, VALUE_BOOL, connect, .decisive = false},
    {"==", 3, VALUE_NULL, compare, .if_equal = true},
    {"!=", 3, VALUE_NULL, compare, .if_less = true, .if_greater = true},
    {"<=", 4, VALUE_NUMBER, compare, .if_less = true, .if_equal = true},
    {">=", 4, VALUE_NUMBER, compare, .if_greater = true, .if_equal = true},
    {"<", 4, VALUE_NUMBER, compare, .if_less = true},
    {">", 4, VALUE_NUMBER, compare, .if_greater = true},
    {"+", 5, VALUE_NUMBER, calculate, mpfr_add},
    {"-", 5, VALUE_NUMBER, calculate, mpfr_sub},
    {"*", 6, VALUE_NUMBER, calculate, mpfr_mul},
    {"/", 6, VALUE_NUMBER, calculate, mpfr_div},
    {"%", 6, VALUE_NUMBER, calculate, remainder_of},
    {"-", PRECEDENCE_PREFIX, VALUE_NUMBER, negate},
    {"!", PRECEDENCE_PREFIX, VALUE_BOOL, negate},
};

const Operator *operator_at(const char *text, bool prefix)
{
    for (const Operator *row = operators; row < operators + G_N_ELEMENTS(operators); row++)
        if (*text == *row->symbol && (row->precedence == PRECEDENCE_PREFIX) == prefix &&
            strncmp(text, row->symbol, strlen(row->symbol)) == 0)
            return row;
    return NULL;
}
