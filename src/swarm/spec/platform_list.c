#include "swarm/spec/platform_list.h"

#include "base/text.h"

typedef struct {
    const char *name;            /* as images spell it */
    const char *const *machines; /* as nodes do, the most usual first */
    const char *const *aliases;  /* as only people do */
    const char *const *runs_on;  /* what a service's list needs, to admit each node that runs it */
} Cpu;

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

static const Cpu *find_cpu(const char *name)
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
    return find_cpu(full) ?: find_cpu(architecture);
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

char *platform_of_node(const json_t *node)
{
    return g_strconcat(json_text(node, "Description.Platform.OS"), "/",
                       json_text(node, "Description.Platform.Architecture"), NULL);
}

json_t *platform_machines(const char *architecture, const json_t *nodes)
{
    g_autofree char *written = g_ascii_strdown(architecture, -1);
    const Cpu *cpu = find_cpu(written);
    if (!cpu || g_strv_contains(cpu->machines, written))
        return NULL;
    json_auto_t *found = json_array();
    JSON_EACH (node, nodes) {
        json_t *machine = json_at(node, "Description.Platform.Architecture");
        const Cpu *own = find_cpu(json_text(machine, ""));
        /* Without a variant, "arm" is all of 32-bit ARM. */
        if (own == cpu ||
            (own && g_str_equal(written, "arm") && g_str_has_prefix(own->name, "arm/")))
            json_array_append(found, machine);
    }
    return json_is_blank(found) ? json_pack("[s]", cpu->machines[0]) : json_sorted_set(found);
}

bool platform_satisfies(const char *platform, const char *declared)
{
    /* An image for an older 32-bit ARM also runs on a newer one. */
    size_t variant = strlen(declared) - 1;
    return g_str_equal(platform, declared) ||
           (strstr(declared, "/arm/v") && strncmp(platform, declared, variant) == 0 &&
            platform[variant] < declared[variant]);
}

json_t *platforms_for_swarm(const json_t *platforms)
{
    json_auto_t *seen = json_object();
    json_t *list = json_array();
    JSON_EACH (platform, platforms) {
        g_auto(GStrv) parts = g_strsplit(json_text(platform, ""), "/", 2);
        if (g_strv_length(parts) != 2)
            continue;
        const Cpu *cpu = find_cpu(parts[1]);
        const char *const unknown[] = {parts[1], NULL};
        for (const char *const *name = cpu ? cpu->runs_on : unknown; *name; name++) {
            g_autofree char *key = g_strconcat(parts[0], "/", *name, NULL);
            if (!json_object_get(seen, key))
                json_array_append_new(list,
                                      json_pack("{ssss}", "Architecture", *name, "OS", parts[0]));
            json_object_set_new(seen, key, json_true());
        }
    }
    return list;
}

char *platforms_format(const json_t *list)
{
    json_auto_t *names = json_array();
    JSON_EACH (entry, list) {
        const char *architecture = json_text_or(entry, "Architecture", "any");
        const Cpu *cpu = find_cpu(architecture);
        if (!g_str_equal(architecture, "unknown"))
            json_array_append_new(names, json_sprintf("%s/%s", json_text_or(entry, "OS", "any"),
                                                      cpu ? cpu->name : architecture));
    }
    json_auto_t *distinct = json_sorted_set(names);
    return json_join(distinct, ", ");
}

static const char *as_scheduler_reads(const char *architecture)
{
    return g_str_equal(architecture, "x86_64")    ? "amd64"
           : g_str_equal(architecture, "aarch64") ? "arm64"
                                                  : architecture;
}

bool platforms_admit(const json_t *list, const char *os, const char *architecture)
{
    JSON_EACH (entry, list) {
        const char *listed_os = json_text(entry, "OS");
        const char *listed = as_scheduler_reads(json_text(entry, "Architecture"));
        if ((!*listed_os || g_str_equal(listed_os, os)) &&
            (!*listed || g_str_equal(listed, as_scheduler_reads(architecture))))
            return true;
    }
    return json_array_size(list) == 0;
}

bool platforms_admit_node(const json_t *list, const json_t *node)
{
    return platforms_admit(list, json_text(node, "Description.Platform.OS"),
                           json_text(node, "Description.Platform.Architecture"));
}

/* All of 32-bit ARM is one family here, because Docker writes a blank for it. */
static json_t *families(const json_t *list)
{
    json_t *set = json_object();
    JSON_EACH (entry, list) {
        const char *architecture = json_text(entry, "Architecture");
        const Cpu *cpu = find_cpu(*architecture ? architecture : "arm");
        const char *name = cpu ? cpu->name : architecture;
        g_autofree char *key =
            g_strdup_printf("%s/%.*s", json_text(entry, "OS"), (int)strcspn(name, "/"), name);
        if (!strstr(key, "unknown"))
            json_object_set_new(set, key, json_true());
    }
    return set;
}

bool platforms_equivalent(const json_t *a, const json_t *b, const json_t *nodes)
{
    if (json_same(a, b))
        return true;
    JSON_EACH (node, nodes)
        if (platforms_admit_node(a, node) != platforms_admit_node(b, node))
            return false;
    json_auto_t *of_a = families(a);
    json_auto_t *of_b = families(b);
    return json_same(of_a, of_b);
}
