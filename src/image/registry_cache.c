#include "image/registry_cache.h"

#include "image/platform.h"
#include "image/reference.h"

char *registry_cache_directory(const DockerSettings *settings)
{
    const char *cache = settings ? docker_settings_getenv(settings, "XDG_CACHE_HOME") : NULL;
    const char *home = settings ? docker_settings_getenv(settings, "HOME") : NULL;
    if (!cache && !home)
        return NULL;
    return g_build_filename(cache ?: home, cache ? "" : ".cache", "berth", "platforms", NULL);
}

static char *path_of(const char *directory, const char *digest)
{
    if (!directory || !image_digest_is_valid(digest))
        return NULL;
    g_autofree char *name = g_strdelimit(g_strconcat(digest, ".json", NULL), ":", '-');
    return g_build_filename(directory, name, NULL);
}

json_t *registry_cache_find(const char *directory, const char *digest)
{
    g_autofree char *path = path_of(directory, digest);
    json_auto_t *platforms = path ? json_load_file(path, 0, NULL) : NULL;
    return platforms_are_valid(platforms) ? g_steal_pointer(&platforms) : NULL;
}

void registry_cache_store(const char *directory, const char *digest, const json_t *platforms)
{
    g_autofree char *path = path_of(directory, digest);
    g_autofree char *text = json_format(platforms, JSON_COMPACT);
    if (path && g_mkdir_with_parents(directory, 0700) == 0)
        g_file_set_contents(path, text, -1, NULL);
}
