/*
 * Which proxy a request goes through, by the rules of Go's net/http, which Docker and kubectl use.
 *
 * libcurl has other rules: it reads ALL_PROXY but not HTTP_PROXY, sends loopback to the proxy too,
 * and knows no ports or "*." in NO_PROXY. So it is told the choice, and never makes one.
 */
#pragma once

#include "base/error.h"

/* Both are NULL for a direct connection. */
typedef struct {
    char *url;  /* for libcurl; it may hold a password */
    char *name; /* for messages: "the proxy http://gate:3128 (HTTPS_PROXY)" */
} Proxy;

void proxy_clear(Proxy *proxy);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Proxy, proxy_clear)

/* `source` names the setting that gave `text`. */
bool proxy_parse(const char *text, const char *source, Proxy *proxy, GError **error);

/* The proxy that the variables choose for a URL of HTTP or HTTPS. */
bool proxy_choose(const char *url, char **environment, Proxy *proxy, GError **error);
