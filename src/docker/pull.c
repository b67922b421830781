#include "docker/pull.h"

#include "image/reference.h"

typedef struct {
    const Pull *pull;
    int64_t started;
    GString *line;
    GError *error;
} Progress;

static TickResult check_time_limit(void *data, const char **reason)
{
    const Progress *progress = data;
    if (cancel_requested(progress->pull->stop))
        return TICK_STOP;
    if (!progress->pull->timeout || clock_now() - progress->started < progress->pull->timeout)
        return TICK_GO;
    *reason = "the time is up";
    return TICK_STOP;
}

/* The status is 200 once a pull has begun. A later failure is one of the lines that follow. */
static void end_line(Progress *progress)
{
    json_auto_t *event = json_loadb(progress->line->str, progress->line->len, 0, NULL);
    const char *message = json_text_or(event, "errorDetail.message", json_text(event, "error"));
    if (*message && !progress->error)
        fail(&progress->error, ERROR_REFUSED, "%s", message);
    g_string_truncate(progress->line, 0);
}

static void on_chunk(const char *chunk, size_t size, void *data)
{
    Progress *progress = data;
    for (const char *c = chunk; c < chunk + size; c++)
        if (*c == '\n')
            end_line(progress);
        else if (progress->line->len < MIB)
            g_string_append_c(progress->line, *c);
}

static void on_end(const EngineReply *reply, void *data)
{
    Progress *progress = data;
    end_line(progress);
    if (reply->error && !progress->error)
        progress->error = g_error_copy(reply->error);
}

bool engine_pull(Engine *engine, const Pull *pull, GError **error)
{
    g_autoptr(Image) image = image_parse(pull->reference, error);
    if (!image)
        return false;
    /* In full: Podman would guess at a registry, and with no tag the engine pulls every one. */
    g_autofree char *reference = image_format(image);
    g_autofree char *registry = g_uri_escape_string(image->registry, NULL, FALSE);
    g_autofree char *platform = g_uri_escape_string(pull->platform ?: "", NULL, FALSE);
    g_autofree char *path =
        g_strconcat("/images/create?fromImage=", registry, "/", image->path,
                    "&tag=", image->digest ?: image->tag, "&platform=", platform, NULL);
    const EngineRequest request = {"POST",
                                   path,
                                   .registry_auth = pull->registry_auth,
                                   .raw = true,
                                   .on_data = on_chunk,
                                   .abandonable = true};
    g_autoptr(GString) line = g_string_new(NULL);
    Progress progress = {pull, clock_now(), line};
    engine_set_tick(engine, check_time_limit, &progress);
    engine_send(engine, &request, on_end, &progress);
    engine_run(engine);
    engine_set_tick(engine, NULL, NULL);
    if (progress.error)
        g_propagate_prefixed_error(error, progress.error, "cannot pull %s: ", reference);
    return !progress.error;
}
