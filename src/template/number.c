#include "template/number_internal.h"

#include <float.h>

enum { PRECISION = 512, MAX_DIGITS = 156, EXPONENT_LIMIT = 4096 };

Value *number_new(Evaluation *eval)
{
    Value *number = value_new(eval, VALUE_NUMBER);
    mpfr_init2(number->number, PRECISION);
    return number;
}

const Value *number_checked(Evaluation *eval, const Value *number)
{
    if (!mpfr_number_p(number->number))
        return evaluation_fail(eval, "the result is no finite number, as after a division by zero");
    if (!mpfr_zero_p(number->number) && labs(mpfr_get_exp(number->number)) > EXPONENT_LIMIT)
        return evaluation_fail(eval, "a number must lie between 2^-%d and 2^%d", EXPONENT_LIMIT,
                               EXPONENT_LIMIT);
    return number;
}

const Value *number_from_integer(Evaluation *eval, int64_t integer)
{
    Value *number = number_new(eval);
    mpfr_set_sj(number->number, integer, MPFR_RNDN);
    return number;
}

/* MPFR alone would also take spaces, "inf" and "1@2". */
const Value *number_parse(Evaluation *eval, const char *text)
{
    Value *number = number_new(eval);
    if (text[strspn(text, "0123456789+-.eE")] ||
        mpfr_set_str(number->number, text, 10, MPFR_RNDN) != 0)
        return evaluation_fail(eval, "expected a number, not a string that spells none");
    return number_checked(eval, number);
}

bool number_to_integer(Evaluation *eval, const Value *value, int64_t *integer)
{
    const Value *number = value_as(eval, value, VALUE_NUMBER);
    if (!number)
        return false;
    if (!mpfr_integer_p(number->number) || !mpfr_fits_intmax_p(number->number, MPFR_RNDN))
        return evaluation_fail(eval, "expected a whole number of at most 64 bits");
    *integer = mpfr_get_sj(number->number, MPFR_RNDN);
    return true;
}

/* A magnitude as 0.DIGITS times ten to the `exponent`. */
typedef struct {
    char digits[MAX_DIGITS + 2];
    mpfr_exp_t exponent;
} Decimal;

/* Go allows half a unit in the last place either way, even just below a power of two. */
static bool reads_back(mpfr_srcptr magnitude, size_t count, Decimal *decimal)
{
    char text[sizeof decimal->digits + 32];
    mpfr_get_str(decimal->digits, &decimal->exponent, 10, count, magnitude, MPFR_RNDN);
    snprintf(text, sizeof text, "%se%ld", decimal->digits, decimal->exponent - (long)count);

    mpfr_prec_t precision = mpfr_get_prec(magnitude);
    MPFR_DECL_INIT(error, 2L * PRECISION);
    mpfr_set_str(error, text, 10, MPFR_RNDN);
    mpfr_sub(error, error, magnitude, MPFR_RNDN);
    mpfr_abs(error, error, MPFR_RNDN);
    int order = mpfr_cmp_ui_2exp(error, 1, mpfr_get_exp(magnitude) - precision - 1);
    return order < 0 || (order == 0 && mpfr_min_prec(magnitude) < precision);
}

static Decimal shortest_decimal(mpfr_srcptr number)
{
    Decimal decimal = {"0", 1};
    if (mpfr_zero_p(number))
        return decimal;
    mpfr_t magnitude;
    mpfr_init2(magnitude, mpfr_get_prec(number));
    mpfr_abs(magnitude, number, MPFR_RNDN);

    size_t low = 1, high = MAX_DIGITS;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (reads_back(magnitude, middle, &decimal))
            high = middle;
        else
            low = middle + 1;
    }
    reads_back(magnitude, low, &decimal);
    mpfr_clear(magnitude);
    return decimal;
}

static const char *sign_of(mpfr_srcptr number)
{
    return mpfr_signbit(number) ? "-" : "";
}

static char *format_plainly(mpfr_srcptr number)
{
    Decimal decimal = shortest_decimal(number);
    long count = (long)strlen(decimal.digits);
    GString *text = g_string_new(sign_of(number));
    for (long i = MIN(decimal.exponent - 1, 0); i < MAX(count, decimal.exponent); i++) {
        if (i == decimal.exponent)
            g_string_append_c(text, '.');
        g_string_append_c(text, i >= 0 && i < count ? decimal.digits[i] : '0');
    }
    return g_string_free(text, FALSE);
}

char *number_format(const Value *number)
{
    if (mpfr_integer_p(number->number) && mpfr_fits_sint_p(number->number, MPFR_RNDN) &&
        !mpfr_zero_p(number->number))
        return g_strdup_printf("%ld", mpfr_get_si(number->number, MPFR_RNDN));
    return format_plainly(number->number);
}

char *number_format_compact(const Value *number)
{
    Decimal decimal = shortest_decimal(number->number);
    long exponent = decimal.exponent - 1;
    if (exponent >= -4 && exponent < 6)
        return number_format(number);
    return g_strdup_printf("%s%c%s%se%+03ld", sign_of(number->number), decimal.digits[0],
                           decimal.digits[1] ? "." : "", decimal.digits + 1, exponent);
}

const Value *number_from_double(Evaluation *eval, double real)
{
    Value *number = number_new(eval);
    mpfr_set_prec(number->number, DBL_MANT_DIG);
    mpfr_set_d(number->number, real, MPFR_RNDN);
    if (!number_checked(eval, number))
        return NULL;
    g_autofree char *text = format_plainly(number->number);
    return number_parse(eval, text);
}

const Value *number_compute(Evaluation *eval, Arithmetic *operation, const Value *a, const Value *b)
{
    if (!a || !b)
        return NULL;
    Value *result = number_new(eval);
    operation(result->number, a->number, b->number, MPFR_RNDN);
    return number_checked(eval, result);
}
