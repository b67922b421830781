#include "provider/report.h"

#include "base/each.h"
#include "base/page.h"

/* The library's advice names the command line's options. */
static const char *const phrases[][2] = {
    {"use --force", "set force = true"},
    {"use --resume", "set resume = true"},
    {"with --resume", "with resume = true"},
    {"use --prune", "set prune = true"},
    {"--prune removes", "prune = true removes"},
    {"use --resolve-image never", "set resolve_image = \"never\""},
    {"use --resolve-image", "use resolve_image"},
    {"use --with-registry-auth", "set with_registry_auth = true"},
    {"to remove a stack, use berth destroy", "to remove a stack, remove its resource"},
    {"with \"platform\"", "with the key \"platform\""},
    {"that is advertise in the file", "that is advertise here"},
    {"save what \"berth cluster token unlock\" prints", "keep unlock_key safe"},
};

static char *describe(const Diagnostic *found)
{
    g_autofree char *place = position_format(found->position);
    g_autofree char *whole = g_strconcat(place ?: "", place ? ": " : "", found->subject ?: "",
                                         found->subject ? ": " : "", found->message, NULL);
    const Page page = {g_string_new(NULL)};
    g_auto(GStrv) lines = g_strsplit(whole, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_string_append(page.text, line == lines ? "" : "\n");
        page_print(&page, STYLE_PLAIN, "%s", *line);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++)
        g_string_replace(page.text, phrases[i][0], phrases[i][1], 0);
    return g_string_free(page.text, FALSE);
}

void call_report_one(Call *call, const char *path, const Diagnostic *found)
{
    g_autofree char *text = describe(found);
    diagnose(call->problems, found->severity, NOWHERE, path, "%s", text);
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

void call_forewarn(Call *call, const Diagnostic *found)
{
    g_autofree char *text = describe(found);
    call_warn(call, NULL, "%s%s", text,
              found->severity == SEVERITY_ERROR
                  ? "\n\nUnless this plan changes that first, apply will fail."
                  : "");
}
