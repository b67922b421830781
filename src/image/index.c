#include "image/index.h"

#include "base/text.h"
#include "image/platform.h"
#include "image/registry_session_internal.h"

#include <errno.h>
#include <stdio.h>

#define OCI_MANIFEST "application/vnd.oci.image.manifest.v1+json"
#define OCI_INDEX "application/vnd.oci.image.index.v1+json"
#define DOCKER_MANIFEST "application/vnd.docker.distribution.manifest.v2+json"
#define DOCKER_INDEX "application/vnd.docker.distribution.manifest.list.v2+json"

struct ImageIndex {
    RegistrySession source;
    json_t *entries;   /* the descriptors, by order of platform */
    json_t *manifests; /* the texts, by digest */
};

static json_t *get_text(RegistrySession *session, const char *collection, const char *name,
                        GError **error)
{
    g_autoptr(GBytes) bytes = registry_session_get(session, collection, name, error);
    gsize size = 0;
    const char *text = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    return bytes ? json_stringn_nocheck(text ?: "", size) : NULL;
}

static json_t *parse_text_value(const json_t *text)
{
    return json_loads(json_text(text, ""), 0, NULL);
}

static bool has_valid_digests(const json_t *manifest)
{
    JSON_EACH (layer, json_at(manifest, "layers"))
        if (!image_digest_is_valid(json_text(layer, "digest")))
            return false;
    return image_digest_is_valid(json_text(manifest, "config.digest"));
}

static json_t *describe_platform(const char *platform, const json_t *config)
{
    g_auto(GStrv) parts = g_strsplit(platform, "/", 3);
    return json_pack("{ssssss*}", "architecture", json_text(config, "architecture"), "os", parts[0],
                     "variant", parts[2]);
}

static bool add_part(ImageIndex *index, const char *platform, const char *reference, GError **error)
{
    g_autoptr(Image) part = image_parse(reference, error);
    json_auto_t *text =
        part ? get_text(&index->source, "manifests", part->digest ?: part->tag, error) : NULL;
    if (!text)
        return false;
    json_auto_t *manifest = parse_text_value(text);
    if (!has_valid_digests(manifest))
        return fail(error, ERROR_PROTOCOL, "it is not a plain image of one platform");
    json_auto_t *config_text =
        get_text(&index->source, "blobs", json_text(manifest, "config.digest"), error);
    if (!config_text)
        return false;
    json_auto_t *config = parse_text_value(config_text);
    g_autofree char *actual = platform_of_image(config);
    /* Some builders leave the variant of ARM out of the config. */
    g_autofree char *vague = g_strdup_printf("%s/arm/", json_text(config, "os"));
    bool any_arm = json_text_is(config, "architecture", "arm") && !*json_text(config, "variant");
    if (g_strcmp0(actual, platform) != 0 && !(any_arm && g_str_has_prefix(platform, vague)))
        return fail(error, ERROR_INVALID, "it is for %s", actual ?: "no platform");

    g_autofree char *sum =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, json_string_value(text), -1);
    g_autofree char *digest = g_strconcat("sha256:", sum, NULL);
    json_object_set(index->manifests, digest, text);
    json_array_append_new(index->entries,
                          json_pack("{sssssIso}", "mediaType",
                                    json_text_is(manifest, "mediaType", DOCKER_MANIFEST)
                                        ? DOCKER_MANIFEST
                                        : OCI_MANIFEST,
                                    "digest", digest, "size", (json_int_t)json_string_length(text),
                                    "platform", describe_platform(platform, config)));
    return true;
}

ImageIndex *image_index_new(const Image *source, const RegistryAccess *access, const json_t *parts,
                            GError **error)
{
    g_autoptr(ImageIndex) index = g_new(ImageIndex, 1);
    *index = (ImageIndex){{source, access}, json_array(), json_object()};
    json_auto_t *platforms = json_sorted_keys(parts);
    JSON_EACH (item, platforms) {
        const char *platform = json_string_value(item);
        const char *reference = json_text(json_object_get(parts, platform), "");
        if (!add_part(index, platform, reference, error)) {
            g_prefix_error(error, "cannot use %s as the image for %s: ", reference, platform);
            return NULL;
        }
    }
    return g_steal_pointer(&index);
}

void image_index_free(ImageIndex *index)
{
    if (!index)
        return;
    registry_session_clear(&index->source);
    json_decref(index->entries);
    json_decref(index->manifests);
    g_free(index);
}

static char *path_in(const RegistrySession *session, const char *collection, const char *name)
{
    return g_strjoin("/", "/v2", session->image->path, collection, name, NULL);
}

static void append_to_file(const char *chunk, size_t size, void *file)
{
    (void)fwrite(chunk, 1, size, file);
}

/* The registry checks the content against the digest. */
static bool transfer_blob(RegistrySession *from, RegistrySession *to, const char *digest,
                          const char *location, GError **error)
{
    FILE *file = tmpfile();
    if (!file)
        return fail(error, ERROR_INVALID, "cannot make a temporary file: %s", g_strerror(errno));
    g_autofree char *path = path_in(from, "blobs", digest);
    const HttpRequest get = {.path = path, .on_data = append_to_file, .stream_data = file};
    bool done =
        registry_session_send(from, &get, NULL, error) &&
        ((fflush(file) == 0 && !ferror(file)) ||
         fail(error, ERROR_INVALID, "cannot write a temporary file: %s", g_strerror(errno)));

    g_autofree char *url =
        g_strconcat(location, strchr(location, '?') ? "&" : "?", "digest=", digest, NULL);
    const HttpUpload upload = {fileno(file), ftello(file)};
    const HttpRequest put = {"PUT", url, .headers = WORDS("Content-Type: application/octet-stream"),
                             .upload = &upload, .abandonable = true};
    done = done && registry_session_send(to, &put, NULL, error);
    (void)fclose(file);
    return done;
}

static bool copy_blob(RegistrySession *from, RegistrySession *to, const json_t *descriptor,
                      GError **error)
{
    const char *digest = json_text(descriptor, "digest");
    /* Within one registry, a mount may do with no transfer. */
    g_autofree char *query = g_str_equal(from->image->registry, to->image->registry)
                                 ? g_strconcat("?mount=", digest, "&from=", from->image->path, NULL)
                                 : g_strdup("");
    g_autofree char *blob = path_in(to, "blobs", digest);
    g_autofree char *uploads = path_in(to, "blobs/uploads", query);
    g_autofree char *location = NULL;
    if (registry_session_send(to, &(HttpRequest){"HEAD", blob}, NULL, NULL))
        return true;
    long status = registry_session_send(to, &(HttpRequest){"POST", uploads, ""}, &location, error);
    if (status == 0 || status == 201)
        return status != 0;
    return location ? transfer_blob(from, to, digest, location, error)
                    : fail(error, ERROR_PROTOCOL, "the registry names no place for an upload");
}

static bool put_manifest(RegistrySession *session, const char *name, const char *type,
                         const char *text, GError **error)
{
    g_autofree char *path = path_in(session, "manifests", name);
    g_autofree char *header = g_strconcat("Content-Type: ", type, NULL);
    return registry_session_send(session, &(HttpRequest){"PUT", path, text, WORDS(header)}, NULL,
                                 error);
}

static bool copy_part(ImageIndex *index, RegistrySession *to, const json_t *entry, GError **error)
{
    const char *digest = json_text(entry, "digest");
    g_autoptr(GBytes) present = registry_session_get(to, "manifests", digest, NULL);
    if (present)
        return true;
    const json_t *text = json_object_get(index->manifests, digest);
    json_auto_t *manifest = parse_text_value(text);
    JSON_EACH (layer, json_at(manifest, "layers"))
        if (!copy_blob(&index->source, to, layer, error))
            return false;
    return copy_blob(&index->source, to, json_at(manifest, "config"), error) &&
           put_manifest(to, digest, json_text(entry, "mediaType"), json_string_value(text), error);
}

bool image_index_write(ImageIndex *index, const Image *name, const RegistryAccess *access,
                       GError **error)
{
    if (name->digest)
        return fail(error, ERROR_INVALID, "a name with a digest cannot be given to a new image");
    const Image *source = index->source.image;
    bool beside =
        g_str_equal(source->registry, name->registry) && g_str_equal(source->path, name->path);
    g_auto(RegistrySession) other = {name, access};
    const char *type = DOCKER_INDEX;
    JSON_EACH (entry, index->entries) {
        if (!beside && !copy_part(index, &other, entry, error))
            return false;
        if (!json_text_is(entry, "mediaType", DOCKER_MANIFEST))
            type = OCI_INDEX;
    }
    json_auto_t *document =
        json_pack("{sisssO}", "schemaVersion", 2, "mediaType", type, "manifests", index->entries);
    g_autofree char *text = json_format(document, JSON_COMPACT);
    return put_manifest(beside ? &index->source : &other, name->tag, type, text, error);
}
