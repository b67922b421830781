#include "compose/short_syntax.h"

#include "base/text.h"

enum { LARGEST_PORT = 65535 };

static bool number_parse(const char *text, unsigned *port)
{
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(text, 10, 0, LARGEST_PORT, &number, NULL))
        return false;
    *port = (unsigned)number;
    return true;
}

bool port_range_parse(const char *text, unsigned *first, unsigned *last)
{
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    return ends[0] && number_parse(ends[0], first) && number_parse(ends[1] ?: ends[0], last) &&
           *first <= *last;
}

bool port_range_count(unsigned first, unsigned last, size_t *total, Position position,
                      Diagnostics *diagnostics)
{
    size_t count = first < last ? last - first + 1 : 0;
    if (*total + count > PORT_RANGES_LIMIT) {
        diagnose_error(diagnostics, position,
                       "with this range, the stack's ranges pass the limit of %d ports; for so "
                       "many, use the node's own network: {external: true, name: host}",
                       PORT_RANGES_LIMIT);
        return false;
    }
    *total += count;
    return true;
}

json_t *parse_published(const Reader *reader, const char *text, Position position,
                        const Schema *schema)
{
    unsigned first = 0, last = 0;
    return !*text || port_range_parse(text, &first, &last)
               ? json_string(text)
               : reader_refuse(reader, text, position, schema);
}

/* Takes the last part off `text`. */
static const char *cut_last(char *text, char separator)
{
    char *found = strrchr(text, separator);
    if (!found)
        return NULL;
    *found = '\0';
    return found + 1;
}

typedef struct {
    const char *address, *published, *protocol;
    unsigned first, last;                     /* of the target */
    unsigned first_published, last_published; /* 0 if there is none */
} Mapping;

/* Returns what is wrong, or NULL. The parts point into `text`, which is cut up. */
static const char *split_mapping(char *text, Mapping *mapping)
{
    mapping->protocol = cut_last(text, '/') ?: "tcp";
    const char *target = cut_last(text, ':');
    if (target) {
        const char *published = cut_last(text, ':');
        mapping->published = published ?: text;
        mapping->address = published ? g_strstrip(g_strdelimit(text, "[]", ' ')) : NULL;
    }
    if (mapping->published && !*mapping->published)
        mapping->published = NULL;

    if (!g_strv_contains(WORDS("tcp", "udp", "sctp"), mapping->protocol))
        return "the protocol is tcp, udp or sctp";
    if (!port_range_parse(target ?: text, &mapping->first, &mapping->last) ||
        (mapping->published && !port_range_parse(mapping->published, &mapping->first_published,
                                                 &mapping->last_published)))
        return "write PUBLISHED:TARGET, with numbers up to 65535";
    if (mapping->address && *mapping->address && !g_hostname_is_ip_address(mapping->address))
        return "what stands before the ports must be an IP address";
    if (mapping->published && mapping->first != mapping->last &&
        mapping->last - mapping->first != mapping->last_published - mapping->first_published)
        return "the two ranges differ in length";
    return NULL;
}

json_t *parse_port(const Reader *reader, const char *text, Position position,
                   G_GNUC_UNUSED const Schema *schema)
{
    g_autofree char *parts = g_ascii_strdown(text, -1);
    Mapping mapping = {0};
    const char *problem = split_mapping(parts, &mapping);
    if (problem) {
        diagnose_error(reader->diagnostics, position, "\"%s\" is not a port: %s", text, problem);
        return NULL;
    }
    if (!port_range_count(mapping.first, mapping.last, reader->ports, position,
                          reader->diagnostics))
        return NULL;

    json_t *ports = json_array();
    for (unsigned target = mapping.first; target <= mapping.last; target++) {
        json_t *port = json_pack("{sssiss}", "mode", "ingress", "target", (int)target, "protocol",
                                 mapping.protocol);
        if (mapping.address && *mapping.address)
            json_put(port, "host_ip", json_string(mapping.address));
        if (mapping.published && mapping.first == mapping.last)
            json_put(port, "published", json_string(mapping.published));
        else if (mapping.published)
            json_put(port, "published",
                     json_sprintf("%u", mapping.first_published + target - mapping.first));
        json_array_append_new(ports, origins_note(reader->origins, port, position));
    }
    return ports;
}
