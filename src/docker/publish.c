#include "docker/publish.h"

#include "base/each.h"
#include "image/credentials.h"
#include "image/index.h"
#include "image/registry_host.h"

/* A name in a registry, and the way to it. */
typedef struct {
    Image *image;
    char *auth;
    RegistryAccess access;
} Destination;

static void destination_free(void *data)
{
    Destination *destination = data;
    image_free(destination->image);
    g_free(destination->auth);
    g_free(destination);
}

static bool add_destination(GPtrArray *all, Engine *manager, const DockerSettings *settings,
                            const json_t *info, const char *name, GError **error)
{
    Destination *added = g_new0(Destination, 1);
    g_ptr_array_add(all, added);
    added->image = image_parse(name, error);
    if (!added->image || !credentials_for_image(settings, added->image, &added->auth, error))
        return false;
    added->access = (RegistryAccess){
        added->auth, registry_is_insecure(json_at(info, "RegistryConfig"), added->image->registry),
        REGISTRY_CERTIFICATES, engine_timeout(manager), engine_cancel(manager)};
    return true;
}

bool registry_publish_index(Engine *manager, const DockerSettings *settings, const json_t *parts,
                            const json_t *names, GError **error)
{
    const json_t *info = engine_get_once(manager, "/info", error);
    const char *part = json_text(json_object_iter_value(json_object_iter((json_t *)parts)), "");
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(destination_free);
    g_autoptr(GPtrArray) targets = g_ptr_array_new_with_free_func(destination_free);
    if (!info || !add_destination(sources, manager, settings, info, part, error))
        return false;
    JSON_EACH (name, names)
        if (!add_destination(targets, manager, settings, info, json_text(name, ""), error))
            return false;

    const Destination *source = sources->pdata[0];
    g_autoptr(ImageIndex) index = image_index_new(source->image, &source->access, parts, error);
    if (!index)
        return false;
    EACH (const Destination, target, targets)
        if (!image_index_write(index, target->image, &target->access, error)) {
            g_prefix_error(error,
                           "cannot write %s: ", json_text(json_array_get(names, target_index), ""));
            return false;
        }
    return true;
}
