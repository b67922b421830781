#include "image/registry.h"

#include "base/ip.h"
#include "image/platform.h"
#include "image/registry_session_internal.h"

#include <netdb.h>

/* An index may list other indexes. */
enum { MAX_INDEX_DEPTH = 3, MAX_FETCHES = 64 };

typedef struct {
    RegistrySession *session;
    json_t *platforms;
    unsigned fetches;
    json_t *descriptor; /* of the first manifest, which stands for the image as a whole */
} Lookup;

static bool has_digest(GBytes *bytes, const char *digest)
{
    GChecksumType type = g_str_has_prefix(digest, "sha512:")   ? G_CHECKSUM_SHA512
                         : g_str_has_prefix(digest, "sha384:") ? G_CHECKSUM_SHA384
                                                               : G_CHECKSUM_SHA256;
    g_autofree char *sum = g_compute_checksum_for_bytes(type, bytes);
    return g_str_equal(sum, strchr(digest, ':') + 1);
}

static json_t *describe(const json_t *manifest, GBytes *bytes, const char *digest)
{
    g_autofree char *sum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
    /* An OCI manifest need not name its own type. */
    const char *type = json_at(manifest, "manifests")
                           ? "application/vnd.oci.image.index.v1+json"
                           : "application/vnd.oci.image.manifest.v1+json";
    return json_pack("{sssosI}", "mediaType", json_text_or(manifest, "mediaType", type), "digest",
                     digest ? json_string(digest) : json_sprintf("sha256:%s", sum), "size",
                     (json_int_t)g_bytes_get_size(bytes));
}

/* No `digest` stands for the image's tag. */
static json_t *fetch(Lookup *lookup, const char *collection, const char *what, const char *digest,
                     GError **error)
{
    if (digest && !image_digest_is_valid(digest)) {
        fail(error, ERROR_PROTOCOL, "the registry names no digest for the image's %s", what);
        return NULL;
    }
    g_autoptr(GBytes) bytes = registry_session_get(lookup->session, collection,
                                                   digest ?: lookup->session->image->tag, error);
    if (!bytes)
        return NULL;
    gsize size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    json_auto_t *document = json_loadb(text, size, 0, NULL);
    if (digest && !has_digest(bytes, digest))
        fail(error, ERROR_PROTOCOL,
             "the registry's %s does not match its digest, so it is damaged or cut short", what);
    else if (!json_is_object(document))
        fail(error, ERROR_PROTOCOL, "the registry's %s is not a JSON object", what);
    else {
        lookup->descriptor = lookup->descriptor ?: describe(document, bytes, digest);
        return g_steal_pointer(&document);
    }
    return NULL;
}

static void add_platform(const Lookup *lookup, const json_t *description)
{
    g_autofree char *platform = platform_of_image(description);
    if (platform && !json_has_text(lookup->platforms, platform))
        json_array_append_new(lookup->platforms, json_string(platform));
}

/* An index should list its entries' platforms. A single manifest has its platform in its config. */
static bool read_manifest(Lookup *lookup, const char *digest, unsigned depth, GError **error)
{
    if (depth > MAX_INDEX_DEPTH || ++lookup->fetches > MAX_FETCHES)
        return fail(error, ERROR_PROTOCOL, "the image's index leads to too many manifests");
    json_auto_t *manifest = fetch(lookup, "manifests", "manifest", digest, error);
    if (!manifest)
        return false;
    if (!json_at(manifest, "manifests")) {
        json_auto_t *config =
            fetch(lookup, "blobs", "config", json_text(manifest, "config.digest"), error);
        add_platform(lookup, config);
        return config != NULL;
    }
    JSON_EACH (entry, json_at(manifest, "manifests")) {
        if (json_at(entry, "platform"))
            add_platform(lookup, json_at(entry, "platform"));
        else if (!read_manifest(lookup, json_text(entry, "digest"), depth + 1, error))
            return false;
    }
    return true;
}

json_t *registry_resolve(const Image *image, const RegistryAccess *access, json_t **descriptor,
                         GError **error)
{
    g_auto(RegistrySession) session = {image, access};
    json_auto_t *platforms = json_array();
    Lookup lookup = {&session, platforms};
    bool read = read_manifest(&lookup, image->digest, 0, error) &&
                (!json_is_blank(platforms) ||
                 fail(error, ERROR_PROTOCOL, "the image itself names no platform"));
    *descriptor = lookup.descriptor;
    return read ? g_steal_pointer(&platforms) : NULL;
}

json_t *registry_platforms(const Image *image, const RegistryAccess *access, GError **error)
{
    json_auto_t *descriptor = NULL;
    return registry_resolve(image, access, &descriptor, error);
}

static bool is_in_ranges(const struct addrinfo *address, const json_t *ranges)
{
    char text[NI_MAXHOST] = "";
    getnameinfo(address->ai_addr, address->ai_addrlen, text, sizeof text, NULL, 0, NI_NUMERICHOST);
    Prefix ip, subnet;
    if (!ip_parse(text, &ip))
        return false;
    JSON_EACH (range, ranges) {
        const char *written = json_text(range, "");
        if ((prefix_parse(written, &subnet) || ip_parse(written, &subnet)) &&
            prefix_contains(&subnet, &ip))
            return true;
    }
    return false;
}

bool registry_is_insecure(const json_t *config, const char *registry)
{
    const json_t *listed = json_object_get(json_at(config, "IndexConfigs"), registry);
    if (listed)
        return json_is_false(json_at(listed, "Secure"));

    g_autofree char *host = *registry == '[' ? g_strndup(registry + 1, strcspn(registry + 1, "]"))
                                             : g_strndup(registry, strcspn(registry, ":"));
    struct addrinfo *addresses = NULL;
    if (getaddrinfo(host, NULL, NULL, &addresses) != 0)
        return false;
    bool insecure = false;
    for (const struct addrinfo *address = addresses; address; address = address->ai_next)
        insecure |= is_in_ranges(address, json_at(config, "InsecureRegistryCIDRs"));
    freeaddrinfo(addresses);
    return insecure;
}
