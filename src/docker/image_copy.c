#include "docker/image_copy.h"

#include "docker/operation.h"

typedef struct {
    Engine *engine;
    const char *name;
    int fd;
    GError *error;
    Cancel unwanted;
} Export;

static void pass_on(const char *chunk, size_t size, void *data)
{
    Export *export = data;
    if (!export->error && !send_all(export->fd, chunk, size, &export->error))
        cancel_request(&export->unwanted);
}

static void on_end(const EngineReply *reply, void *data)
{
    Export *export = data;
    if (reply->error && !export->error)
        export->error = g_error_copy(reply->error);
}

static bool export_image(int fd, void *data, GError **error)
{
    Export *export = data;
    g_autofree char *path = engine_path("images", export->name, "/get");
    export->fd = fd;
    /* An engine may write the whole archive to its disk before it answers. */
    const EngineRequest request = {
        .path = path, .raw = true, .on_data = pass_on, .slow = true, .cancel = &export->unwanted};
    engine_send(export->engine, &request, on_end, export);
    engine_run(export->engine);
    if (export->error)
        g_propagate_error(error, export->error);
    return !export->error;
}

bool engine_copy_image(Engine *from, Engine *to, const char *name, GError **error)
{
    g_autofree char *inspect = engine_path("images", name, "/json");
    Export export = {from, name};
    const EngineOperation load = {"/images/load?quiet=1", .produce = export_image, .data = &export};
    if (from != to && !engine_operate(to, &load, error)) {
        g_prefix_error(error, "cannot copy %s to %s: ", name, engine_name(to));
        return false;
    }
    json_auto_t *image = engine_call(to, &(EngineRequest){.path = inspect}, error);
    return image != NULL;
}
