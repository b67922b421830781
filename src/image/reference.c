#include "image/reference.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz0123456789"
#define ALPHANUMERIC LOWER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define HUB_NAMESPACE "library/"

enum { NAME_LIMIT = 255, TAG_LIMIT = 128 };

static bool made_of(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

bool image_digest_is_valid(const char *digest)
{
    static const struct {
        const char *prefix;
        size_t digits;
    } algorithms[] = {{"sha256:", 64}, {"sha384:", 96}, {"sha512:", 128}};

    for (size_t i = 0; i < G_N_ELEMENTS(algorithms); i++)
        if (g_str_has_prefix(digest, algorithms[i].prefix)) {
            const char *hex = digest + strlen(algorithms[i].prefix);
            return strlen(hex) == algorithms[i].digits && made_of(hex, "0123456789abcdef");
        }
    return false;
}

static bool is_tag(const char *tag)
{
    return made_of(tag, ALPHANUMERIC "_.-") && !strchr(".-", *tag) && strlen(tag) <= TAG_LIMIT;
}

/* Runs of lower case and digits, joined by one of "/", ".", "_" and "__", or by dashes. */
static bool is_path(const char *path)
{
    for (size_t run; (run = strspn(path, LOWER)) > 0;) {
        path += run;
        if (!*path)
            return true;
        if (g_str_has_prefix(path, "__"))
            path += 2;
        else
            path += strchr("/._", *path) ? 1 : strspn(path, "-");
    }
    return false;
}

static bool is_registry(const char *registry)
{
    size_t host = *registry == '[' ? 2 + strspn(registry + 1, "0123456789abcdefABCDEF:")
                                   : strspn(registry, ALPHANUMERIC ".-");
    if (!host || (*registry == '[' && registry[host - 1] != ']'))
        return false;
    return !registry[host] || (registry[host] == ':' && made_of(registry + host + 1, "0123456789"));
}

/* Cuts `text` at `separator` and returns a copy of what followed. */
static char *cut(char *separator)
{
    if (!separator)
        return NULL;
    *separator = '\0';
    return g_strdup(separator + 1);
}

static bool starts_with_host(const char *name)
{
    return strchr(name, '/') &&
           (name[strspn(name, LOWER "_-")] != '/' || g_str_has_prefix(name, "localhost/"));
}

static void split_name(Image *image, char *name)
{
    size_t first = strcspn(name, "/");
    g_autofree char *head = g_strndup(name, first);
    bool is_host = starts_with_host(name);
    const char *path = is_host ? name + first + 1 : name;
    bool on_hub = !is_host || g_str_equal(head, DOCKER_HUB) || g_str_equal(head, "index.docker.io");
    image->registry = g_strdup(on_hub ? DOCKER_HUB : head);
    image->path = g_strconcat(on_hub && !strchr(path, '/') ? HUB_NAMESPACE : "", path, NULL);
}

static const char *find_fault(const Image *image)
{
    g_autofree char *lower = g_ascii_strdown(image->path, -1);
    if (image->digest && !image_digest_is_valid(image->digest))
        return "a digest is \"sha256:\" and 64 hexadecimal digits";
    if (image->tag && !*image->tag)
        return "the tag after \":\" is empty";
    if (image->tag && !is_tag(image->tag))
        return "a tag is at most 128 letters, digits, \"_\", \".\" and \"-\"";
    if (!is_path(lower) || !is_registry(image->registry))
        return "the form is [REGISTRY/]NAME[:TAG][@DIGEST]";
    if (!is_path(image->path))
        return "its name must be in lower case";
    if (strlen(image->path) > NAME_LIMIT)
        return "its name is longer than 255 characters";
    return NULL;
}

Image *image_parse(const char *reference, GError **error)
{
    g_autoptr(Image) image = g_new0(Image, 1);
    g_autofree char *name = g_strdup(reference);
    image->digest = cut(strchr(name, '@'));
    image->tag = cut(strchr(strrchr(name, '/') ?: name, ':'));
    if (!image->tag && !image->digest)
        image->tag = g_strdup("latest");
    split_name(image, name);

    const char *fault = find_fault(image);
    if (fault) {
        fail(error, ERROR_INVALID, "\"%s\" is not an image reference: %s", reference, fault);
        return NULL;
    }
    return g_steal_pointer(&image);
}

void image_free(Image *image)
{
    if (!image)
        return;
    g_free(image->registry);
    g_free(image->path);
    g_free(image->tag);
    g_free(image->digest);
    g_free(image);
}

char *image_format(const Image *image)
{
    GString *text = g_string_new(NULL);
    const char *path = image->path;
    if (!g_str_equal(image->registry, DOCKER_HUB) || starts_with_host(path))
        g_string_append_printf(text, "%s/", image->registry);
    else if (g_str_has_prefix(path, HUB_NAMESPACE) && !strchr(path + strlen(HUB_NAMESPACE), '/'))
        path += strlen(HUB_NAMESPACE);
    g_string_append(text, path);
    if (image->tag)
        g_string_append_printf(text, ":%s", image->tag);
    if (image->digest)
        g_string_append_printf(text, "@%s", image->digest);
    return g_string_free(text, FALSE);
}

char *image_pin(const char *reference, const char *digest)
{
    g_autoptr(Image) image = image_parse(reference, NULL);
    if (!image)
        return g_strdup(reference);
    if (!image->digest)
        image->digest = g_strdup(digest);
    return image_format(image);
}

char *image_normalize(const char *reference)
{
    return image_pin(reference, NULL);
}

bool image_came_from(const char *live, const char *written)
{
    const char *at = strchr(live, '@');
    g_autofree char *deployed = image_pin(written, at ? at + 1 : NULL);
    g_autofree char *found = image_normalize(live);
    return g_str_equal(deployed, found);
}

char *image_repository_digest(const char *reference, const char *digest)
{
    g_autoptr(Image) image = image_parse(reference, NULL);
    digest = image && image->digest ? image->digest : digest;
    return image && digest ? g_strconcat(image->registry, "/", image->path, "@", digest, NULL)
                           : NULL;
}
