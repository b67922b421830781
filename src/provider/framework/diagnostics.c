#include "provider/framework/diagnostics.h"

#include "base/each.h"
#include "provider/framework/remedies.h"

static char *describe(const Diagnostic *found)
{
    g_autofree char *place = position_format(found->position);
    g_autofree char *text = diagnostic_text(found, provider_remedies);
    return g_strdup_printf("%s%s%s%s%s", place ?: "", place ? ": " : "", found->subject ?: "",
                           found->subject ? ": " : "", text);
}

void call_report_one(Call *call, const char *path, const Diagnostic *found)
{
    g_autofree char *text = describe(found);
    diagnose(call->problems, found->severity, AT_ATTRIBUTE(path), NULL, "%s", text);
}

bool call_report(Call *call, const char *path, const Diagnostics *found)
{
    EACH (const Diagnostic, diagnostic, found->items)
        call_report_one(call, path, diagnostic);
    return !call->problems->errors;
}

bool call_report_errors(Call *call, const Diagnostics *found)
{
    EACH (const Diagnostic, diagnostic, found->items)
        if (diagnostic->severity == SEVERITY_ERROR)
            call_report_one(call, NULL, diagnostic);
    return !call->problems->errors;
}

void call_report_as_warning(Call *call, const Diagnostic *found)
{
    g_autofree char *text = describe(found);
    call_warn(call, NULL, "%s%s", text,
              found->severity == SEVERITY_ERROR
                  ? "\n\nUnless this plan changes that first, apply will fail."
                  : "");
}

void call_warn_unchecked(Call *call, const GError *cause)
{
    g_autofree char *text = error_text(cause, provider_remedies);
    call_warn(call, NULL, "this plan was not checked against the swarm\n%s", text);
}
