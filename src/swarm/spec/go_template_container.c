/* The parts of a container's spec that Swarm reads as templates. */
#include "swarm/spec/go_template.h"

#include "base/text.h"

typedef struct {
    const json_t *context;
    bool lenient;
    GError **error;
} Filling;

/* Expands a JSON string from byte `start` on. */
static bool fill(const Filling *filling, json_t *value, size_t start)
{
    const char *text = json_text(value, "");
    if (!strstr(text + start, "{{"))
        return true;
    g_autoptr(GError) error = NULL;
    g_autofree char *tail = placeholders_expand(text + start, filling->context, &error);
    if (error)
        return (filling->lenient && error->code == ERROR_REFUSED) ||
               fail(filling->error, (ErrorCode)error->code, "%s", error->message);
    g_autofree char *whole = g_strdup_printf("%.*s%s", (int)start, text, tail);
    json_string_set(value, whole);
    return true;
}

static bool fill_mount(const Filling *filling, json_t *mount)
{
    for (const char *const *map = WORDS("Labels", "DriverConfig.Options"); *map; map++)
        JSON_EACH_MEMBER (key, value, json_at(json_at(mount, "VolumeOptions"), *map))
            if (!fill(filling, value, 0))
                return false;
    return fill(filling, json_at(mount, "Source"), 0) && fill(filling, json_at(mount, "Target"), 0);
}

const char *placeholders_expand_container(json_t *container, const json_t *context, bool lenient,
                                          GError **error)
{
    const Filling filling = {context, lenient, error};
    JSON_EACH (variable, json_at(container, "Env")) {
        size_t length = strcspn(json_text(variable, ""), "=");
        if (!fill(&filling, variable, length)) {
            g_prefix_error(error, "Swarm reads the variable %.*s as a template, and ", (int)length,
                           json_text(variable, ""));
            return "Env";
        }
    }
    JSON_EACH (mount, json_at(container, "Mounts"))
        if (!fill_mount(&filling, mount)) {
            g_prefix_error(error, "Swarm reads the mount at %s as a template, and ",
                           json_text(mount, "Target"));
            return "Mounts";
        }
    if (fill(&filling, json_at(container, "Hostname"), 0))
        return NULL;
    g_prefix_error(error, "Swarm reads the host name as a template, and ");
    return "Hostname";
}
