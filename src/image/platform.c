#include "image/platform.h"

#include "base/text.h"

#define NONE ((const char *const[]){NULL})

/* A 64-bit ARM node is not listed for 32-bit images: many server CPUs cannot run them. */
static const Cpu cpus[] = {
    {"amd64", WORDS("x86_64"), WORDS("x86-64"), WORDS("amd64")},
    {"arm64", WORDS("aarch64"), NONE, WORDS("arm64")},
    {"386", WORDS("i686", "i586", "i486", "i386"), WORDS("x86"),
     WORDS("386", "i386", "i586", "i686")},
    {"arm/v7", WORDS("armv7l", "armv8l"), WORDS("arm", "armhf", "armv7", "arm/v8"),
     WORDS("armv7l", "armv8l")},
    {"arm/v6", WORDS("armv6l"), WORDS("armel", "armv6"), WORDS("armv6l", "armv7l", "armv8l")},
    {"arm/v5", WORDS("armv5tel", "armv5tejl", "armv5l"), WORDS("armv5"),
     WORDS("armv5l", "armv5tel", "armv5tejl", "armv6l", "armv7l", "armv8l")},
    {"ppc64le", WORDS("ppc64le"), WORDS("ppc64el"), WORDS("ppc64le")},
    {"ppc64", WORDS("ppc64"), WORDS("powerpc64"), WORDS("ppc64")},
    {"s390x", WORDS("s390x"), NONE, WORDS("s390x")},
    {"riscv64", WORDS("riscv64"), NONE, WORDS("riscv64")},
    {"loong64", WORDS("loongarch64"), NONE, WORDS("loong64", "loongarch64")},
    {"mips64le", WORDS("mips64"), WORDS("mips64el"), WORDS("mips64le", "mips64")},
};

static const char *const systems[] = {"linux", "windows", "freebsd", "darwin", NULL};

const Cpu *cpu_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cpus); i++)
        if (g_str_equal(cpus[i].name, name) || g_strv_contains(cpus[i].machines, name) ||
            g_strv_contains(cpus[i].aliases, name))
            return &cpus[i];
    return NULL;
}

/* Only on 32-bit ARM does a node report its variant, so elsewhere the variant is dropped. */
static const Cpu *find_variant(const char *architecture, const char *variant)
{
    g_autofree char *full =
        g_strconcat(architecture, g_ascii_isdigit(*variant) ? "/v" : "/", variant, NULL);
    return cpu_find(full) ?: cpu_find(architecture);
}

char *platform_parse(const char *text, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_auto(GStrv) parts = g_strsplit(lower, "/", -1);
    bool has_os = parts[0] && g_strv_contains(systems, parts[0]);
    char **cpu_parts = parts + has_os;
    guint count = g_strv_length(cpu_parts);
    const Cpu *cpu =
        count == 1 || count == 2 ? find_variant(cpu_parts[0], cpu_parts[1] ?: "") : NULL;
    if (cpu)
        return g_strconcat(has_os ? parts[0] : "linux", "/", cpu->name, NULL);

    Guess guess = {.written = cpu_parts[0] ?: ""};
    for (size_t i = 0; i < G_N_ELEMENTS(cpus); i++)
        guess_consider(&guess, cpus[i].name);
    g_autofree char *hint = guess_hint(&guess);
    fail(error, ERROR_INVALID, "\"%s\" is not a platform such as linux/amd64 or linux/arm/v7%s",
         text, hint);
    return NULL;
}

char *platform_of_image(const json_t *entry)
{
    const char *os = json_text(entry, "os"), *architecture = json_text(entry, "architecture");
    if (!*os || !*architecture || g_str_equal(os, "unknown") ||
        g_str_equal(architecture, "unknown"))
        return NULL;
    const Cpu *cpu = find_variant(architecture, json_text(entry, "variant"));
    return g_strconcat(os, "/", cpu ? cpu->name : architecture, NULL);
}

bool platform_satisfies(const char *platform, const char *declared)
{
    /* An image for an older 32-bit ARM also runs on a newer one. */
    size_t variant = strlen(declared) - 1;
    return g_str_equal(platform, declared) ||
           (strstr(declared, "/arm/v") && strncmp(platform, declared, variant) == 0 &&
            platform[variant] < declared[variant]);
}

bool platforms_are_valid(const json_t *platforms)
{
    JSON_EACH (platform, platforms)
        if (!strchr(json_text(platform, ""), '/'))
            return false;
    return json_array_size(platforms) > 0;
}

bool platforms_satisfy(const json_t *platforms, const char *declared)
{
    JSON_EACH (platform, platforms)
        if (platform_satisfies(json_text(platform, ""), declared))
            return true;
    return false;
}
