#include "pipeline/kube/host_path_internal.h"

const char *host_path_type(const char *path)
{
    static const char *const types[][2] = {
        {"^/.*\\.sock(et)?\\z", "Socket"},
        {"^/(usr/(local/)?)?s?bin/[^/]+\\z", "File"},
        {"^/.*\\.(json|ya?ml|toml|xml|conf|pem|crt|key)\\z", "File"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_regex_match_simple(types[i][0], path, 0, 0))
            return types[i][1];
    return NULL;
}

char *host_path_explain(const char *message, const char *node)
{
    g_autoptr(GRegex) regex =
        g_regex_new("hostPath type check failed: (.*) is not a (socket|file)", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, message, 0, &match))
        return NULL;
    g_autofree char *path = g_match_info_fetch(match, 1), *kind = g_match_info_fetch(match, 2);
    if (g_str_has_suffix(path, "/docker.sock") || g_str_has_suffix(path, "bin/docker"))
        return g_strdup_printf(
            "the node %s has no Docker at %s; build with plugins/docker, or use a "
            "docker:dind service",
            node, path);
    return g_strdup_printf("the node %s has no %s %s; for a directory, end the path with \"/\"",
                           node, kind, path);
}
