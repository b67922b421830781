#include "base/ip.h"

#include <arpa/inet.h>

static int family_of(const Prefix *prefix)
{
    return prefix->width == IPV4_BITS ? AF_INET : AF_INET6;
}

bool ip_parse(const char *text, Prefix *address)
{
    unsigned width = strchr(text, ':') ? IPV6_BITS : IPV4_BITS;
    Prefix parsed = {.width = width, .length = width};
    if (inet_pton(family_of(&parsed), text, parsed.bytes) != 1)
        return false;
    *address = parsed;
    return true;
}

bool prefix_parse(const char *text, Prefix *prefix)
{
    const char *slash = strchr(text, '/');
    g_autofree char *address = slash ? g_strndup(text, (size_t)(slash - text)) : NULL;
    Prefix parsed;
    guint64 length;
    if (!address || !ip_parse(address, &parsed) ||
        !g_ascii_string_to_unsigned(slash + 1, 10, 0, parsed.width, &length, NULL))
        return false;
    parsed.length = (unsigned)length;
    *prefix = parsed;
    return true;
}

/* The address whose host bits are those of `filling`. */
static Prefix fill(const Prefix *prefix, guint8 filling)
{
    Prefix address = *prefix;
    for (unsigned i = prefix->length / 8; i < prefix->width / 8; i++) {
        unsigned host = i == prefix->length / 8 ? 0xffU >> prefix->length % 8 : 0xffU;
        address.bytes[i] = (guint8)((address.bytes[i] & ~host) | (filling & host));
    }
    address.length = address.width;
    return address;
}

Prefix prefix_first(const Prefix *prefix)
{
    return fill(prefix, 0);
}

Prefix prefix_last(const Prefix *prefix)
{
    return fill(prefix, 0xff);
}

bool prefix_has_host_bits(const Prefix *prefix)
{
    Prefix first = prefix_first(prefix);
    return memcmp(first.bytes, prefix->bytes, sizeof first.bytes) != 0;
}

int prefix_compare(const Prefix *a, const Prefix *b)
{
    Prefix of_a = prefix_first(a), of_b = prefix_first(b);
    return (int)a->width - (int)b->width
               ?: memcmp(of_a.bytes, of_b.bytes, sizeof of_a.bytes)
               ?: (int)a->length - (int)b->length;
}

bool prefix_contains(const Prefix *outer, const Prefix *inner)
{
    Prefix widened = *inner;
    widened.length = MIN(outer->length, inner->length);
    return prefix_compare(outer, &widened) == 0;
}

/* "::ffff:10.0.0.1" is the IPv4 address at its end. */
static Prefix unmap(const Prefix *prefix)
{
    static const Prefix mapped = {IPV6_BITS, {[10] = 0xff, 0xff}, IPV6_BITS - IPV4_BITS};
    if (!prefix_contains(&mapped, prefix))
        return *prefix;
    Prefix plain = {.width = IPV4_BITS, .length = prefix->length - mapped.length};
    memcpy(plain.bytes, prefix->bytes + mapped.length / 8, IPV4_BITS / 8);
    return plain;
}

static const char *format_first(const Prefix *prefix, char text[static INET6_ADDRSTRLEN])
{
    Prefix first = prefix_first(prefix);
    return inet_ntop(family_of(&first), first.bytes, text, INET6_ADDRSTRLEN);
}

static bool parse_before_zone(const char *text, Prefix *address)
{
    g_autofree char *plain = g_strndup(text, strcspn(text, "%"));
    return ip_parse(plain, address);
}

char *ip_normalize(const char *text)
{
    Prefix address;
    if (!parse_before_zone(text, &address))
        return g_strdup(text);
    address = unmap(&address);
    char spelt[INET6_ADDRSTRLEN];
    return g_strconcat(format_first(&address, spelt), strchr(text, '%'), NULL);
}

char *prefix_normalize(const char *text)
{
    Prefix prefix;
    if (!prefix_parse(text, &prefix))
        return g_strdup(text);
    prefix = unmap(&prefix);
    char spelt[INET6_ADDRSTRLEN];
    return g_strdup_printf("%s/%u", format_first(&prefix, spelt), prefix.length);
}

bool name_server_is_address(const char *text)
{
    const char *zone = strchr(text, '%');
    Prefix address;
    return parse_before_zone(text, &address) && (!zone || (zone[1] && address.width == IPV6_BITS));
}
