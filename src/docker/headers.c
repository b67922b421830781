#include "docker/headers.h"

#include "base/text.h"

#define VARIABLE "DOCKER_CUSTOM_HEADERS"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_DIGITS "!#$%&'*+-.^_`|~"

/* Docker's client sets these itself, whatever the user says. */
#define OWN_HEADERS                                                                                \
    WORDS("content-length", "content-type", "host", "transfer-encoding", "user-agent",             \
          "x-registry-auth")

/* One field of CSV, where "" in quotes is a quote. */
static char *take_field(const char **at)
{
    GString *field = g_string_new(NULL);
    for (bool quoted = false; **at && (quoted || **at != ','); ++*at) {
        if (**at != '"' || (quoted && (*at)[1] == '"' && ++*at))
            g_string_append_c(field, **at);
        else
            quoted = !quoted;
    }
    *at += **at == ',';
    return g_string_free(field, FALSE);
}

/* A field that is not NAME=VALUE gets null for its value. */
static json_t *parse_variable(const char *text)
{
    json_t *headers = json_object();
    while (*text) {
        g_autofree char *field = take_field(&text);
        g_auto(GStrv) parts = g_strsplit(field, "=", 2);
        json_object_set_new_nocheck(headers, *parts ? g_strstrip(*parts) : "",
                                    *parts && parts[1] ? json_string_nocheck(parts[1])
                                                       : json_null());
    }
    return headers;
}

char **headers_from_settings(const DockerSettings *settings, GError **error)
{
    const char *variable = docker_settings_getenv(settings, VARIABLE);
    json_auto_t *headers =
        variable ? parse_variable(variable) : json_incref(json_at(settings->config, "HttpHeaders"));
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    unsigned number = 0;
    JSON_EACH_MEMBER (name, member, headers) {
        const char *value = json_string_value(member);
        g_autofree char *lower = g_ascii_strdown(name, -1);
        number++;
        if (!*name || lower[strspn(lower, NAME_CHARACTERS)] || !value || strpbrk(value, "\r\n")) {
            fail(error, ERROR_INVALID,
                 "header %u in %s%s needs a name of one word, and a text of one line as its value",
                 number, variable ? VARIABLE : settings->directory,
                 variable ? "" : "/config.json (HttpHeaders)");
            return NULL;
        }
        /* libcurl takes "Name:" for a header to leave out, and "Name;" for an empty one. */
        g_autofree char *line = g_strconcat(name, *value ? ": " : ";", value, NULL);
        if (!g_strv_contains(OWN_HEADERS, lower))
            g_strv_builder_add(lines, line);
    }
    return g_strv_builder_end(lines);
}
