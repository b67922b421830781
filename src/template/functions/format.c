/* format() and formatlist(): the verbs of Go's fmt that Terraform offers. */
#include "template/functions_internal.h"

#include "base/each.h"
#include "template/unicode_internal.h"

/* %[flags][width][.precision][[argument]]letter */
typedef struct {
    bool left, zeros, plus, space, alternate;
    int width, precision; /* the precision is -1 if there is none */
    size_t argument;      /* from 1 */
    char letter;
} Verb;

static int read_count(const char **text)
{
    int count = 0;
    for (; g_ascii_isdigit(**text); ++*text)
        count = (int)MIN(count * 10 + g_ascii_digit_value(**text), TEMPLATE_SIZE_LIMIT + 1);
    return count;
}

/* Reads what follows a "%", and leaves `text` at the verb's letter. */
static Verb read_verb(const char **text, size_t argument)
{
    size_t flags = strspn(*text, "-0+ #");
    Verb verb = {memchr(*text, '-', flags), memchr(*text, '0', flags), memchr(*text, '+', flags),
                 memchr(*text, ' ', flags), memchr(*text, '#', flags), .precision = -1,
                 .argument = argument};
    *text += flags;
    verb.width = read_count(text);
    if (**text == '.') {
        ++*text;
        verb.precision = read_count(text);
    }
    if (**text == '[') {
        ++*text;
        verb.argument = (size_t)read_count(text);
        if (**text != ']')
            return verb;
        ++*text;
    }
    verb.letter = **text;
    return verb;
}

static const Value *padded(Evaluation *eval, const Verb *verb, const Value *string)
{
    if (!string || !verb->width)
        return string;
    g_autoptr(GPtrArray) starts = string_characters(eval, string);
    if (!starts)
        return NULL;
    size_t missing = (size_t)MAX(verb->width - ((int)starts->len - 1), 0);
    g_autofree char *padding = g_strnfill(missing, verb->zeros ? '0' : ' ');
    return string_take(eval, verb->left ? g_strconcat(string->text, padding, NULL)
                                        : g_strconcat(padding, string->text, NULL));
}

/* `digits` come without a sign, which goes before any zeros. */
static const Value *padded_number(Evaluation *eval, const Verb *verb, bool negative,
                                  const char *prefix, const char *digits)
{
    const char *sign = negative ? "-" : verb->plus ? "+" : verb->space ? " " : "";
    int missing = verb->width - (int)(strlen(sign) + strlen(prefix) + strlen(digits));
    g_autofree char *zeros =
        g_strnfill(verb->zeros && !verb->left ? (size_t)MAX(missing, 0) : 0, '0');
    g_autofree char *text = g_strconcat(sign, prefix, zeros, digits, NULL);
    return string_take(eval, g_strdup_printf("%*s", verb->left ? -verb->width : verb->width, text));
}

static const Value *format_any(Evaluation *eval, const Verb *verb, const Value *value)
{
    if (value->kind == VALUE_NUMBER && !verb->alternate)
        return padded(eval, verb, string_take(eval, number_format_compact(value)));
    bool plain = value->kind == VALUE_STRING && !verb->alternate;
    return padded(eval, verb, plain ? value : value_to_json(eval, value));
}

static const Value *format_boolean(Evaluation *eval, G_GNUC_UNUSED const Verb *verb,
                                   const Value *value)
{
    return value_as(eval, value, VALUE_STRING);
}

static const Value *format_string(Evaluation *eval, const Verb *verb, const Value *string)
{
    if (verb->precision > 0) {
        g_autoptr(GPtrArray) starts = string_characters(eval, string);
        if (!starts)
            return NULL;
        const char *end = starts->pdata[MIN((guint)verb->precision, starts->len - 1)];
        string = string_from_span(eval, (Span){string->text, end});
    }
    return padded(eval, verb, string && verb->letter == 'q' ? value_to_json(eval, string) : string);
}

static const Value *format_integer(Evaluation *eval, const Verb *verb, const Value *number)
{
    static const struct {
        int base; /* to GMP, a negative one asks for capitals */
        char prefix[3];
    } bases[] = {['b'] = {2, "0b"},
                 ['o'] = {8, "0"},
                 ['d'] = {10, ""},
                 ['x'] = {16, "0x"},
                 ['X'] = {-16, "0X"}};
    if (!mpfr_integer_p(number->number))
        return evaluation_fail(eval, "expected a whole number");

    mpz_t integer;
    mpz_init(integer);
    mpfr_get_z(integer, number->number, MPFR_RNDN);
    bool negative = mpz_sgn(integer) < 0;
    g_autofree char *text = g_malloc(mpz_sizeinbase(integer, 2) + 2);
    const char *digits = mpz_get_str(text, bases[(int)verb->letter].base, integer) + negative;
    mpz_clear(integer);

    g_autofree char *zeros = g_strnfill((size_t)MAX(verb->precision - (int)strlen(digits), 0), '0');
    g_autofree char *filled = g_strconcat(zeros, digits, NULL);
    Verb outer = *verb;
    outer.zeros &= verb->precision < 0;
    return padded_number(eval, &outer, negative,
                         verb->alternate ? bases[(int)verb->letter].prefix : "", filled);
}

static const Value *format_real(Evaluation *eval, const Verb *verb, const Value *number)
{
    g_autofree char *text = NULL;
    if (verb->precision < 0 && g_ascii_tolower(verb->letter) == 'g') {
        text = g_strdelimit(number_format_compact(number), "e", verb->letter == 'G' ? 'E' : 'e');
    } else {
        const char format[] = {'%', '.', '*', 'R', verb->letter, '\0'};
        int precision = verb->precision < 0 ? 6 : verb->precision;
        char *printed = NULL;
        if (mpfr_asprintf(&printed, format, precision, number->number) < 0)
            return evaluation_fail(eval, "the number cannot be written at this precision");
        text = g_strdup(printed);
        mpfr_free_str(printed);
    }
    return padded_number(eval, verb, *text == '-', "", text + (*text == '-'));
}

static const Value *format_value(Evaluation *eval, const Verb *verb, const Value *value)
{
    static const struct {
        const char *letters;
        ValueKind kind; /* VALUE_NULL takes any */
        const Value *(*format)(Evaluation *eval, const Verb *verb, const Value *value);
    } verbs[] = {
        {"v", VALUE_NULL, format_any},        {"t", VALUE_BOOL, format_boolean},
        {"sq", VALUE_STRING, format_string},  {"bodxX", VALUE_NUMBER, format_integer},
        {"eEfgG", VALUE_NUMBER, format_real},
    };
    if (!evaluation_allows(eval, (size_t)MAX(verb->width, verb->precision)))
        return NULL;
    for (size_t i = 0; verb->letter && i < G_N_ELEMENTS(verbs); i++)
        if (strchr(verbs[i].letters, verb->letter)) {
            value = verbs[i].kind == VALUE_NULL ? value : value_as(eval, value, verbs[i].kind);
            return value ? verbs[i].format(eval, verb, value) : NULL;
        }
    return evaluation_fail(eval, "the format has an unknown verb; for a percent sign, write two");
}

/* The first of the `arguments` is the format. */
static const Value *format_all(Evaluation *eval, const Value *arguments)
{
    g_autoptr(GString) out = g_string_new(NULL);
    size_t next = 1, highest = 0;
    for (const char *c = value_item(arguments, 0)->text; *c; c++) {
        if (*c != '%' || *++c == '%') {
            g_string_append_c(out, *c);
            continue;
        }
        const Verb verb = read_verb(&c, next);
        if (verb.argument == 0 || verb.argument >= value_count(arguments))
            return evaluation_fail(eval, "the format has more verbs than there are values");
        const Value *text = format_value(eval, &verb, value_item(arguments, verb.argument));
        if (!text || !evaluation_append(eval, out, text->text, text->length))
            return NULL;
        highest = MAX(highest, verb.argument);
        next = verb.argument + 1;
    }
    if (highest + 1 < value_count(arguments))
        return evaluation_fail(eval, "there are more values than the format has verbs");
    return string_new(eval, out->str, out->len);
}

static const Value *format(const FunctionCall *call)
{
    return format_all(call->eval, call->all);
}

/* One string for each item of the lists among the arguments. The other arguments repeat. */
static const Value *format_list(const FunctionCall *call)
{
    const Value *model = NULL;
    EACH (const Value, argument, call->all->items) {
        if (argument->kind == VALUE_LIST && model && value_count(model) != value_count(argument))
            return evaluation_fail(call->eval, "the lists differ in length");
        model = argument->kind == VALUE_LIST ? argument : model;
    }
    Value *strings = list_new(call->eval);
    for (size_t i = 0; i < (model ? value_count(model) : 1); i++) {
        Value *row = list_new(call->eval);
        EACH (const Value, argument, call->all->items)
            list_add(call->eval, row,
                     argument->kind == VALUE_LIST ? value_item(argument, i) : argument);
        if (!evaluation_step(call->eval) ||
            !list_add(call->eval, strings, format_all(call->eval, row)))
            return NULL;
    }
    return strings;
}

const Function format_functions[] = {
    {"format", "sv*", format},
    {"formatlist", "sv*", format_list},
    {0},
};
