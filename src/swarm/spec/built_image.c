#include "swarm/spec/built_image.h"

#include "image/reference.h"

#define TAG_PREFIX "berth-"

/* A stack's name may have what a repository's may not. A hash then keeps it apart from others. */
static char *local_repository(const char *stack)
{
    if (g_regex_match_simple("^[a-z0-9]+((_|-+)[a-z0-9]+)*\\z", stack, 0, 0))
        return g_strconcat(LOCAL_REGISTRY "/", stack, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, stack, -1);
    return g_strdup_printf(LOCAL_REGISTRY "/stack.%.12s", hash);
}

char *built_image_stem(const char *image, const char *stack, const char *hash)
{
    g_autofree char *local = image ? NULL : local_repository(stack);
    g_autoptr(Image) parsed = image_parse(image ?: local, NULL);
    g_clear_pointer(&parsed->digest, g_free);
    g_free(parsed->tag);
    parsed->tag = g_strconcat(TAG_PREFIX, hash, NULL);
    return image_format(parsed);
}

char *built_image_name(const char *stem, unsigned generation)
{
    return generation > 1 ? g_strdup_printf("%s-%u", stem, generation) : g_strdup(stem);
}

char *built_image_part(const char *name, const char *platform)
{
    const char *cpu = g_str_has_prefix(platform, "linux/") ? platform + strlen("linux/") : platform;
    g_autofree char *suffix = g_strdelimit(g_strdup(cpu), "/", '-');
    /* "386" alone would read as a generation. */
    return g_strconcat(name, g_ascii_isdigit(*suffix) ? "-i" : "-", suffix, NULL);
}

unsigned built_image_generation(const char *stem, const char *reference)
{
    if (!g_str_has_prefix(reference, stem))
        return 0;
    const char *rest = reference + strlen(stem);
    guint64 number = !*rest;
    if (*rest == '-')
        g_ascii_string_to_unsigned(rest + 1, 10, 2, G_MAXINT32, &number, NULL);
    return (unsigned)number;
}

const char *built_image_version(const char *name)
{
    return strrchr(name, ':') + 1;
}

bool built_image_is_local(const char *reference)
{
    return g_str_has_prefix(reference, LOCAL_REGISTRY "/");
}

bool built_image_is_of(const char *reference, const char *stack)
{
    g_autofree char *repository = local_repository(stack);
    return g_str_has_prefix(reference, repository) &&
           g_str_has_prefix(reference + strlen(repository), ":" TAG_PREFIX);
}
