#include "http/proxy.h"

#include <arpa/inet.h>

enum { IPV6_BITS = 128, IPV4_BITS = 32 };

static const struct {
    const char *written, *for_curl;
    int port;
} schemes[] = {
    {"http", "http", 80},
    {"https", "https", 443},
    {"socks5", "socks5h", 1080}, /* with both, Go lets the proxy resolve names */
    {"socks5h", "socks5h", 1080},
};

typedef struct {
    const char *host; /* in lower case, without brackets */
    const char *port;
} Server;

void proxy_clear(Proxy *proxy)
{
    g_free(proxy->url);
    g_free(proxy->name);
    *proxy = (Proxy){0};
}

bool proxy_parse(const char *text, const char *source, Proxy *proxy, GError **error)
{
    /* The login is removed first, as a password may hold what a URL may not, even "@". */
    const char *separator = strstr(text, "://"), *login = separator ? separator + 3 : text;
    const char *at = strrchr(login, '@');
    g_autofree char *scheme = separator ? g_strndup(text, (gsize)(separator - text)) : NULL;
    g_autofree char *bare = g_strconcat(scheme ?: "http", "://", at ? at + 1 : login, NULL);
    g_autoptr(GUri) uri = g_uri_parse(bare, G_URI_FLAGS_ENCODED, NULL);
    const char *host = uri ? g_uri_get_host(uri) : NULL;

    for (size_t i = 0; host && *host && i < G_N_ELEMENTS(schemes); i++) {
        if (!g_str_equal(g_uri_get_scheme(uri), schemes[i].written))
            continue;
        int port = g_uri_get_port(uri) > 0 ? g_uri_get_port(uri) : schemes[i].port;
        g_autofree char *written = at ? g_strndup(login, (gsize)(at - login)) : NULL;
        g_autofree char *escaped = at ? g_uri_escape_string(written, ":%", FALSE) : NULL;
        g_autofree char *shown =
            g_uri_join(G_URI_FLAGS_ENCODED, schemes[i].written, NULL, host, port, "", NULL, NULL);
        *proxy = (Proxy){
            g_uri_join(G_URI_FLAGS_ENCODED, schemes[i].for_curl, escaped, host, port, "", NULL,
                       NULL),
            g_strdup_printf("the proxy %s (%s)", shown, source),
        };
        return true;
    }
    return fail(
        error, ERROR_INVALID,
        "%s is not a proxy's address: write HOST:PORT, after http://, https:// or socks5://",
        source);
}

/* Returns how many bits the address has as written, or 0. IPv4 is mapped into IPv6. */
static unsigned address_parse(const char *text, struct in6_addr *address)
{
    *address = (struct in6_addr){.s6_addr = {[10] = 0xff, [11] = 0xff}};
    if (inet_pton(AF_INET, text, &address->s6_addr[12]) == 1)
        return IPV4_BITS;
    return inet_pton(AF_INET6, text, address) == 1 ? IPV6_BITS : 0;
}

/* `range` is an address, with or without "/BITS". False unless both are addresses. */
static bool is_in_range(const char *host, const char *range)
{
    const char *slash = strchr(range, '/');
    g_autofree char *start = g_strndup(range, strcspn(range, "/"));
    struct in6_addr address, base;
    unsigned width = address_parse(start, &base);
    guint64 bits = width;
    if (!width || !address_parse(host, &address) ||
        IN6_IS_ADDR_V4MAPPED(&address) != IN6_IS_ADDR_V4MAPPED(&base) ||
        (slash && !g_ascii_string_to_unsigned(slash + 1, 10, 0, width, &bits, NULL)))
        return false;
    for (unsigned bit = 0; bit < IPV6_BITS - width + bits; bit++)
        if ((address.s6_addr[bit / 8] ^ base.s6_addr[bit / 8]) & (0x80 >> bit % 8))
            return false;
    return true;
}

/* "x" is x and all below it; ".x" and "*.x" are only what is below. */
static bool is_in_domain(const char *host, const char *domain)
{
    domain += g_str_has_prefix(domain, "*.");
    g_autofree char *suffix = g_strconcat(*domain == '.' ? "" : ".", domain, NULL);
    return *domain && (g_str_equal(host, domain) || g_str_has_suffix(host, suffix));
}

/* Changes `entry`. An invalid one matches nothing. */
static bool entry_matches(char *entry, const Server *server)
{
    if (g_str_equal(entry, "*"))
        return true;
    char *colon = strrchr(entry, ':');
    bool bracketed = colon && *entry == '[' && colon[-1] == ']';
    if (bracketed || (colon && colon == strchr(entry, ':'))) {
        if (colon[1] && !g_str_equal(colon + 1, server->port))
            return false;
        *(colon - bracketed) = '\0';
        entry += bracketed;
    }
    struct in6_addr address;
    return address_parse(server->host, &address) ? is_in_range(server->host, entry)
                                                 : is_in_domain(server->host, entry);
}

static bool goes_direct(const Server *server, const char *no_proxy)
{
    if (g_str_equal(server->host, "localhost") || is_in_range(server->host, "127.0.0.0/8") ||
        is_in_range(server->host, "::1"))
        return true;
    g_autofree char *lower = g_ascii_strdown(no_proxy, -1);
    g_auto(GStrv) entries = g_strsplit(lower, ",", -1);
    for (char **entry = entries; *entry; entry++)
        if (entry_matches(g_strstrip(*entry), server))
            return true;
    return false;
}

static const char *value_of(char **environment, const char *name)
{
    return g_environ_getenv(environment, name) ?: "";
}

static const char *first_set(char **environment, const char *upper, const char *lower)
{
    return *value_of(environment, upper) ? upper : lower;
}

bool proxy_choose(const char *url, char **environment, Proxy *proxy, GError **error)
{
    *proxy = (Proxy){0};
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL);
    if (!uri || !g_uri_get_host(uri))
        return true; /* the request itself says what is wrong */

    bool secure = g_str_equal(g_uri_get_scheme(uri), "https");
    const char *variable = secure ? first_set(environment, "HTTPS_PROXY", "https_proxy")
                                  : first_set(environment, "HTTP_PROXY", "http_proxy");
    g_autofree char *host = g_ascii_strdown(g_uri_get_host(uri), -1);
    g_autofree char *port = g_strdup_printf("%d", g_uri_get_port(uri) > 0 ? g_uri_get_port(uri)
                                                  : secure                ? 443
                                                                          : 80);
    return !*value_of(environment, variable) ||
           goes_direct(&(Server){host, port},
                       value_of(environment, first_set(environment, "NO_PROXY", "no_proxy"))) ||
           proxy_parse(value_of(environment, variable), variable, proxy, error);
}
