/* What every container needs here, whether it is a task's or a client's own. */
#include "serve/agent/runtime.h"

#include "base/text.h"

bool runtime_is_task(const json_t *container)
{
    return json_object_get(json_at(container, "Labels"), LABEL_TASK_ID);
}

bool runtime_is_docker_socket(const char *source)
{
    g_autofree char *path = *source == '/' ? g_canonicalize_filename(source, NULL) : NULL;
    /* POSIX keeps two leading slashes, which people write for Git Bash. */
    return path && g_strv_contains(WORDS("/var/run/docker.sock", "/run/docker.sock"),
                                   path + g_str_has_prefix(path, "//"));
}

static void replace_socket(const Runtime *runtime, json_t *host)
{
    JSON_EACH (mount, json_at(host, "Mounts"))
        if (runtime_is_docker_socket(json_text(mount, "Source")))
            json_put(mount, "Source", json_string(runtime->server_socket));

    json_t *binds = json_at(host, "Binds");
    JSON_EACH (bind, binds) {
        const char *text = json_text(bind, ""), *rest = strchrnul(text, ':');
        g_autofree char *source = g_strndup(text, (size_t)(rest - text));
        if (*rest && runtime_is_docker_socket(source))
            json_array_set_new(binds, bind_index,
                               json_sprintf("%s%s", runtime->server_socket, rest));
    }
}

static bool has_ulimit(const json_t *ulimits, const char *name)
{
    JSON_EACH (ulimit, ulimits)
        if (json_text_is(ulimit, "Name", name))
            return true;
    return false;
}

void runtime_adapt_host_config(const Runtime *runtime, json_t *host)
{
    replace_socket(runtime, host);
    JSON_EACH (ulimit, runtime->ulimits)
        if (!has_ulimit(json_at(host, "Ulimits"), json_text(ulimit, "Name")))
            json_array_append_new(json_ensure_array(host, "Ulimits"), json_deep_copy(ulimit));
}
