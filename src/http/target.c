#include "http/target_internal.h"

void http_target_clear(HttpTarget *target)
{
    g_free(target->url);
    g_free(target->ca_file);
    g_free(target->cert_file);
    g_free(target->key_file);
    g_free(target->ca_text);
    g_free(target->connect_to);
    g_free(target->proxy);
    g_free(target->more_ca_text);
    g_strfreev(target->headers);
    *target = (HttpTarget){0};
}

bool target_find_proxy(const HttpTarget *target, Proxy *proxy, GError **error)
{
    *proxy = (Proxy){0};
    if (!g_str_has_prefix(target->url, "http"))
        return true;
    if (target->proxy)
        return proxy_parse(target->proxy, "proxy-url", proxy, error);

    /* NO_PROXY is about the host that is dialled, whatever name TLS verifies. */
    g_autoptr(GUri) uri = g_uri_parse(target->url, G_URI_FLAGS_ENCODED, NULL);
    g_autofree char *dialled =
        uri && target->connect_to
            ? g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(uri), NULL, target->connect_to,
                         g_uri_get_port(uri), "", NULL, NULL)
            : NULL;
    g_auto(GStrv) environment = g_get_environ();
    return proxy_choose(dialled ?: target->url, environment, proxy, error);
}

void target_set_pem(CURL *handle, CURLoption option, const char *text)
{
    curl_easy_setopt(handle, option,
                     &((struct curl_blob){(char *)text, strlen(text), CURL_BLOB_COPY}));
}

static const char *variable_or(const char *name, const char *otherwise)
{
    const char *value = g_getenv(name);
    return value && *value ? value : otherwise;
}

/* Go, and so Docker, reads the place of the system's CAs from two variables. libcurl does not. */
static void trust_system(CURL *handle, const HttpTarget *target)
{
    const char *more = target->more_ca_text;
    const curl_version_info_data *built = curl_version_info(CURLVERSION_NOW);
    const char *file = variable_or("SSL_CERT_FILE", built->cainfo);
    curl_easy_setopt(handle, CURLOPT_CAINFO, file);
    const char *directory = file && target->saves_handshakes ? NULL : built->capath;
    curl_easy_setopt(handle, CURLOPT_CAPATH, variable_or("SSL_CERT_DIR", directory));
    if (!more)
        return;
    g_autofree char *system = NULL;
    if (file)
        g_file_get_contents(file, &system, NULL, NULL);
    g_autofree char *all = g_strconcat(more, "\n", system, NULL);
    curl_easy_setopt(handle, CURLOPT_CAINFO, NULL);
    target_set_pem(handle, CURLOPT_CAINFO_BLOB, all);
}

void target_set_tls(const HttpTarget *target, CURL *handle)
{
    if (target->ca_text)
        target_set_pem(handle, CURLOPT_CAINFO_BLOB, target->ca_text);
    if (target->ca_file || target->ca_text) {
        curl_easy_setopt(handle, CURLOPT_CAINFO, target->ca_file);
        curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
    } else {
        trust_system(handle, target);
    }
    curl_easy_setopt(handle, CURLOPT_SSLCERT, target->cert_file);
    curl_easy_setopt(handle, CURLOPT_SSLKEY, target->key_file);
    curl_easy_setopt(handle, CURLOPT_SSL_VERIFYPEER, target->skip_verify ? 0L : 1L);
    curl_easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, target->skip_verify ? 0L : 2L);
}
