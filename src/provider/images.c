#include "provider/images.h"

#include "engine/credentials.h"
#include "provider/requests.h"
#include "spec/image.h"
#include "spec/platform.h"
#include "stack/platforms.h"

static json_t *write_name(const json_t *value, GError **error)
{
    g_autoptr(Image) image = image_parse(json_text(value, ""), error);
    g_autofree char *name = image ? image_format(image) : NULL;
    return json_string(name);
}

const Form image_name_form = {write_name};

const Attribute image_platform_attributes[] = {
    {"os", ATTR_STRING, ATTR_COMPUTED, "Such as \"linux\"."},
    {"architecture", ATTR_STRING, ATTR_COMPUTED, "Such as \"amd64\", \"arm64\" or \"arm\"."},
    {"variant", ATTR_STRING, ATTR_COMPUTED, "Such as \"v7\" for 32-bit ARM, and else empty."},
    {0},
};

json_t *image_platforms_value(const json_t *platforms)
{
    json_auto_t *sorted = json_sorted_set(platforms);
    json_t *value = json_array();
    JSON_EACH (platform, sorted) {
        g_auto(GStrv) parts = g_strsplit(json_text(platform, ""), "/", 3);
        if (g_strv_length(parts) > 1)
            json_array_append_new(value, json_pack("{ssssss}", "os", parts[0], "architecture",
                                                   parts[1], "variant", parts[2] ?: ""));
    }
    return value;
}

bool image_credentials(Call *call, const char *reference, char **auth, GError **error)
{
    const DockerSettings *settings = call_settings(call, error);
    g_autoptr(Image) image = settings ? image_parse(reference, error) : NULL;
    g_autoptr(GError) cause = NULL;
    if (image && !credentials_for_image(settings, image, auth, &cause))
        call_warn(call, "name", "no credentials for %s: %s", image->registry, cause->message);
    return image != NULL;
}

json_t *image_inspect(Call *call, GError **error)
{
    /* The engine would resolve a ".." in the path, and no reference has one. */
    g_autoptr(Image) checked = image_parse(json_text(call->state, "name"), error);
    g_autofree char *path = engine_path("images", json_text(call->state, "name"), "/json");
    json_auto_t *image = checked ? call_find(call, path, error) : NULL;
    if (!json_is_object(image) || *json_text(image, "Id"))
        return g_steal_pointer(&image);
    engine_nonsense(call->engine, "an image has no ID", error);
    return NULL;
}

json_t *image_look_up(Call *call, const char *reference, const char *auth)
{
    g_autoptr(Image) image = image_parse(reference, NULL);
    if (!image)
        return NULL;
    g_autoptr(Snapshot) snapshot = snapshot_new(engine_api(call->engine));
    json_auto_t *auths = json_pack("{ss*}", image->registry, auth);
    engine_ask_image(call->engine, reference, auth, snapshot);
    engine_run(call->engine);
    platforms_complete(call->engine, call_settings(call, NULL), auths, snapshot);
    return json_incref(json_object_get(snapshot->images, reference));
}

static json_t *look_up(Call *call, const char *reference)
{
    g_autofree char *auth = NULL;
    return image_credentials(call, reference, &auth, NULL) ? image_look_up(call, reference, auth)
                                                           : NULL;
}

/*
 * An image has a digest for each repository and each index that it was pulled through. They may
 * differ in their other platforms, and only the registry knows which one a tag stands for.
 */
static const char *choose_digest(Call *call, const json_t *image)
{
    const json_t *all = json_at(image, "RepoDigests");
    g_autoptr(Image) wanted = image_parse(json_text(call->state, "name"), NULL);
    json_auto_t *candidates = json_object();
    const json_t *any = json_array_get(all, 0);
    JSON_EACH (item, all) {
        g_autoptr(Image) found = image_parse(json_text(item, ""), NULL);
        if (!found || !found->digest || !g_str_equal(wanted->registry, found->registry) ||
            !g_str_equal(wanted->path, found->path))
            continue;
        if (json_same(item, json_at(call->state, "repo_digest")))
            return json_text(item, "");
        json_object_set(candidates, found->digest, item);
        any = item;
    }
    json_auto_t *facts = !wanted->digest && json_object_size(candidates) > 1
                             ? look_up(call, json_text(call->state, "name"))
                             : NULL;
    return json_text(
        json_object_get(candidates, wanted->digest ?: json_text(facts, "Digest")) ?: any, "");
}

static json_t *look_up_platforms(Call *call, const char *reference)
{
    json_auto_t *facts = look_up(call, reference);
    if (json_is_blank(json_at(facts, "Platforms")))
        call_warn(call, "name", "the platforms of %s are left empty\n%s",
                  json_text(call->state, "name"),
                  json_text_or(facts, "Error", json_text(facts, "PlatformsError")));
    return json_incref(json_at(facts, "Platforms"));
}

char *image_own_platform(const json_t *image)
{
    json_auto_t *entry =
        json_pack("{ssssss}", "os", json_text(image, "Os"), "architecture",
                  json_text(image, "Architecture"), "variant", json_text(image, "Variant"));
    return platform_of_image(entry);
}

void image_describe(Call *call, const json_t *image)
{
    const char *digest = choose_digest(call, image);
    if (*digest && json_text_is(call->state, "repo_digest", digest) &&
        json_array_size(json_at(call->state, "platforms")))
        return;
    /* Of an image that no registry has, there is only this one. */
    g_autofree char *own = image_own_platform(image);
    json_auto_t *platforms = *digest ? look_up_platforms(call, digest) : json_pack("[s*]", own);
    json_put(call->state, "repo_digest", json_string(digest));
    json_put(call->state, "platforms", image_platforms_value(platforms));
}
