#include "image/challenge.h"

#define SPACE " \t"

static char *take_name(const char **at)
{
    size_t length = strcspn(*at, SPACE ",=\"");
    char *name = g_ascii_strdown(*at, (gssize)length);
    *at += length + strspn(*at + length, SPACE);
    return name;
}

/* Registries also write a URL without quotes, so a bare value takes more than the RFC allows. */
static json_t *take_value(const char **at)
{
    g_autoptr(GString) value = g_string_new(NULL);
    bool quoted = **at == '"';
    for (*at += quoted; **at && !strchr(quoted ? "\"" : SPACE ",", **at); ++*at) {
        *at += quoted && **at == '\\' && (*at)[1];
        g_string_append_c(value, **at);
    }
    *at += quoted && **at;
    return json_string(value->str);
}

/* A comma separates both challenges and their parameters: a name without "=" starts a challenge. */
static void parse_header(const char *at, json_t *challenges)
{
    json_t *parameters = NULL;
    for (bool after_scheme = false;;) {
        size_t gap = strspn(at, SPACE ",");
        after_scheme &= !memchr(at, ',', gap);
        at += gap;
        g_autofree char *name = take_name(&at);
        if (!*name)
            return;
        if (*at == '=') {
            at += 1 + strspn(at + 1, SPACE);
            json_object_set_new(parameters, name, take_value(&at));
            after_scheme = false;
        } else if (!after_scheme) { /* which is where an opaque token may stand */
            json_t *challenge = json_pack("{sss{}}", "scheme", name, "parameters");
            parameters = json_at(challenge, "parameters");
            json_array_append_new(challenges, challenge);
            after_scheme = true;
        }
    }
}

json_t *challenges_parse(const char *headers)
{
    json_t *challenges = json_array();
    g_auto(GStrv) lines = g_strsplit(headers, "\n", -1);
    for (char **line = lines; *line; line++)
        parse_header(*line, challenges);
    return challenges;
}
