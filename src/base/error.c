#include "base/error.h"

typedef struct {
    Diagnosis diagnosis; /* owns its argument */
    unsigned causes;
} BerthErrorPrivate;

static void berth_error_private_init(BerthErrorPrivate *details)
{
    *details = (BerthErrorPrivate){0};
}

static void berth_error_private_copy(const BerthErrorPrivate *from, BerthErrorPrivate *to)
{
    *to = *from;
    to->diagnosis.argument = g_strdup(from->diagnosis.argument);
}

static void berth_error_private_clear(BerthErrorPrivate *details)
{
    g_free((char *)details->diagnosis.argument);
}

G_DEFINE_EXTENDED_ERROR(BerthError, berth_error)

static const ProblemCode usual_codes[] = {
    [ERROR_INVALID] = PROBLEM_INVALID_INPUT,   [ERROR_NOT_FOUND] = PROBLEM_NOT_FOUND,
    [ERROR_UNREACHABLE] = PROBLEM_UNREACHABLE, [ERROR_PROTOCOL] = PROBLEM_BAD_REPLY,
    [ERROR_REFUSED] = PROBLEM_REFUSED,         [ERROR_TIMED_OUT] = PROBLEM_TIMEOUT,
    [ERROR_CANCELLED] = PROBLEM_INTERRUPTED,
};

bool fail_as(GError **error, ErrorCode code, Diagnosis diagnosis, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    GError *failure = g_error_new_valist(BERTH_ERROR, (int)code, format, arguments);
    va_end(arguments);
    diagnosis.argument = g_strdup(diagnosis.argument);
    berth_error_get_private(failure)->diagnosis = diagnosis;
    g_propagate_error(error, failure);
    return false;
}

bool fail_from(GError **error, const GError *cause, const char *format, ...)
{
    GError *failure = g_error_copy(cause);
    g_free(failure->message);
    va_list arguments;
    va_start(arguments, format);
    failure->message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_propagate_error(error, failure);
    return false;
}

Diagnosis error_diagnosis(const GError *error)
{
    if (error->domain != BERTH_ERROR)
        return DIAGNOSIS(PROBLEM_OTHER);
    Diagnosis diagnosis = berth_error_get_private(error)->diagnosis;
    diagnosis.code = diagnosis.code ?: usual_codes[error->code];
    return diagnosis;
}

char *error_text(const GError *error, RemedyTexts remedies)
{
    Diagnosis diagnosis = error_diagnosis(error);
    return remedy_apply(remedies[diagnosis.remedy], error->message, diagnosis.argument);
}

void error_drop_remedy(GError *error)
{
    if (error->domain == BERTH_ERROR)
        berth_error_get_private(error)->diagnosis.remedy = REMEDY_NONE;
}

void error_set_causes(GError *error, unsigned causes)
{
    berth_error_get_private(error)->causes = causes;
}

unsigned error_causes(const GError *error)
{
    return error && error->domain == BERTH_ERROR ? berth_error_get_private(error)->causes : 0;
}
