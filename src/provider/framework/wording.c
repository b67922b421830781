#include "provider/framework/wording.h"

#include "base/styled_text.h"
#include "swarm/spec/desired.h"

typedef struct {
    const char *said, *meant;
} Phrase;

static const Phrase option_phrases[] = {
    {"use --force", "set force = true"},
    {"use --resume", "set resume = true"},
    {"with --resume", "with resume = true"},
    {"use --prune", "set prune = true"},
    {"--prune removes", "prune = true removes"},
    {"use --resolve-image never", "set resolve_image = \"never\""},
    {"use --resolve-image", "use resolve_image"},
    {"use --with-registry-auth", "set with_registry_auth = true"},
    {"a file is given with -c", "a file is given in files"},
    {"to remove a stack, use berth destroy", "to remove a stack, remove its resource"},
    {"with \"platform\"", "with the key \"platform\""},
    {"that is advertise in the file", "that is advertise here"},
    {"save what \"berth cluster token unlock\" prints", "keep unlock_key safe"},
    {0},
};

static const Phrase lone_phrases[] = {
    {"refuse to create this", "refuse this"},
    {"use --force", "use depends_on, or set allow_unplaced = true"},
    {"with \"platform\"", "with platforms blocks"},
    {"berth logs", "docker service logs"},
    {"use an overlay network", "use one with driver = \"overlay\""},
    {"resources.reservations.", "resources.reservation."},
    {".cpus must be at least 0.001", ".nano_cpus must be at least 1000000"},
    {".memory must be at least 4M; a number without a unit is bytes",
     ".memory_bytes must be at least 4194304, which is 4 MiB"},
    {"publish it in host mode, or use the endpoint mode vip",
     "set publish_mode = \"host\", or mode = \"vip\""},
    {0},
};

static const Phrase connection_phrases[] = {
    {"with -H or DOCKER_HOST", "with \"host\""},
    {"another engine with -H", "another engine with \"host\""},
    {"set DOCKER_TLS_VERIFY=1 and DOCKER_CERT_PATH", "set \"cert_path\" or the three materials"},
    {"the files in DOCKER_CERT_PATH", "the certificates"},
    {0},
};

static void reword(GString *text, const Phrase *phrase)
{
    for (; phrase->said; phrase++)
        g_string_replace(text, phrase->said, phrase->meant, 0);
}

void reword_options(GString *text)
{
    reword(text, option_phrases);
}

void reword_lone(GString *text)
{
    reword(text, lone_phrases);
}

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
    reword(page.text, connection_phrases);
    return g_string_free(page.text, FALSE);
}
