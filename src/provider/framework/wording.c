#include "provider/framework/wording.h"

#include "base/styled_text.h"
#include "swarm/spec/desired.h"

/* Only maps are looked at: the content of a secret is never parsed, so no message quotes it. */
static char *blank_out_write_only(const Call *call, const char *message)
{
    g_autoptr(Desired) hidden = desired_new("", NULL);
    JSON_EACH_MEMBER (name, value, call->config) {
        if (!(attribute_find(call->resource->attributes, name)->flags & ATTR_WRITE_ONLY))
            continue;
        JSON_EACH_MEMBER (key, member, value)
            if (json_is_string(member))
                json_array_append(hidden->confidential, member);
    }
    return desired_redact(hidden, message);
}

char *reword_for_output(const Call *call, const char *message)
{
    g_autofree char *harmless = blank_out_write_only(call, message);
    g_auto(GStrv) lines = g_strsplit(harmless, "\n", -1);
    const StyledText page = {g_string_new(NULL)};
    for (char **line = lines; *line; line++) {
        g_string_append(page.text, line == lines ? "" : "\n");
        styled_print(&page, STYLE_PLAIN, "%s", *line);
    }
    return g_string_free(page.text, FALSE);
}
