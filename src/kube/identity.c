#include "kube/identity_internal.h"

#include "base/process.h"
#include "base/units.h"

/* Long enough for a login in a browser. */
#define PLUGIN_TIMEOUT (5 * MINUTE)

/* The kubelet replaces a service account's token well before the old one expires. */
#define TOKEN_FILE_LIFETIME MINUTE

void kube_identity_free(KubeIdentity *identity)
{
    if (!identity)
        return;
    g_ptr_array_unref(identity->headers);
    g_free(identity->certificate);
    g_free(identity->key);
    g_free(identity);
}

static bool add_header(KubeIdentity *identity, const char *start, const char *value, GError **error)
{
    for (const char *c = value; *c; c++)
        if (g_ascii_iscntrl(*c))
            return fail(error, ERROR_INVALID,
                        "a token or a name for Kubernetes holds a line break or another control "
                        "character");
    if (*value)
        g_ptr_array_add(identity->headers, g_strconcat(start, value, NULL));
    return true;
}

static bool add_token(KubeIdentity *identity, const char *token, GError **error)
{
    g_autofree char *bare = g_strstrip(g_strdup(token));
    return add_header(identity, "Authorization: Bearer ", bare, error);
}

/* Without these headers, berth would have more rights than the kubeconfig intends. */
static bool add_impersonation(KubeIdentity *identity, const json_t *user, GError **error)
{
    bool added = add_header(identity, "Impersonate-User: ", json_text(user, "as"), error) &&
                 add_header(identity, "Impersonate-Uid: ", json_text(user, "as-uid"), error);
    JSON_EACH (group, json_at(user, "as-groups"))
        added = added && add_header(identity, "Impersonate-Group: ", json_text(group, ""), error);
    JSON_EACH_MEMBER (key, values, json_at(user, "as-user-extra")) {
        g_autofree char *escaped = g_uri_escape_string(key, NULL, FALSE);
        g_autofree char *start = g_strconcat("Impersonate-Extra-", escaped, ": ", NULL);
        JSON_EACH (value, values)
            added = added && add_header(identity, start, json_text(value, ""), error);
    }
    return added;
}

static json_t *describe_cluster(const json_t *cluster)
{
    json_t *described = json_copy((json_t *)cluster);
    g_autofree char *authority = NULL;
    if (kube_config_pem(cluster, "certificate-authority", &authority, NULL) && authority) {
        g_autofree char *encoded = g_base64_encode((guchar *)authority, strlen(authority));
        json_put(described, "certificate-authority-data", json_string(encoded));
    }
    JSON_EACH (extension, json_at(cluster, "extensions"))
        if (json_text_is(extension, "name", "client.authentication.k8s.io/exec"))
            json_put(described, "config", json_incref(json_at(extension, "extension")));
    json_put(described, "certificate-authority", NULL);
    json_put(described, "extensions", NULL);
    return described;
}

static char **plugin_environment(const KubeConfig *config, const json_t *exec)
{
    json_auto_t *request = json_pack("{sssss{sb}}", "apiVersion", json_text(exec, "apiVersion"),
                                     "kind", "ExecCredential", "spec", "interactive", false);
    if (json_flag(exec, "provideClusterInfo"))
        json_put(request, "spec.cluster", describe_cluster(config->cluster));
    g_autofree char *text = json_format(request, JSON_COMPACT);

    char **environment = g_strdupv(config->environment);
    JSON_EACH (variable, json_at(exec, "env"))
        if (!strchr(json_text(variable, "name"), '='))
            environment = g_environ_setenv(environment, json_text(variable, "name"),
                                           json_text(variable, "value"), TRUE);
    return g_environ_setenv(environment, "KUBERNETES_EXEC_INFO", text, TRUE);
}

/*
 * Its stdout holds credentials, so no message quotes it. On its stderr it may print a login code,
 * and then wait until the user has entered that.
 */
static json_t *run_plugin(const KubeConfig *config, const json_t *exec, GError **error)
{
    const char *name = json_text(exec, "command"), *hint = json_text(exec, "installHint");
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    g_ptr_array_add(argv, (char *)name);
    JSON_EACH (argument, json_at(exec, "args"))
        g_ptr_array_add(argv, (char *)json_text(argument, ""));
    g_ptr_array_add(argv, NULL);

    g_auto(GStrv) environment = plugin_environment(config, exec);
    const Command command = {(const char *const *)argv->pdata, NULL, PLUGIN_TIMEOUT, environment,
                             .shares_stderr = true};
    g_auto(ProcessResult) outcome = {0};
    g_autoptr(GError) cause = NULL;
    if (!*name)
        fail(error, ERROR_INVALID, "the kubeconfig's exec plugin has no command");
    else if (json_text_is(exec, "interactiveMode", "Always"))
        fail(error, ERROR_INVALID, "the exec plugin %s needs a terminal, and berth gives it none",
             name);
    else if (!process_run(&command, &outcome, &cause))
        fail(error, ERROR_INVALID, "cannot run the kubeconfig's exec plugin: %s%s%s",
             cause->message, *hint ? "\n" : "", hint);
    else if (!outcome.succeeded)
        fail(error, ERROR_REFUSED, "the exec plugin %s failed", name);
    else
        return json_loadb(outcome.out->str, outcome.out->len, 0, NULL) ?: json_null();
    return NULL;
}

static bool ask_plugin(KubeIdentity *identity, const KubeConfig *config, GError **error)
{
    const json_t *exec = json_at(config->user, "exec");
    json_auto_t *answer = run_plugin(config, exec, error);
    if (!answer)
        return false;
    const json_t *status = json_at(answer, "status");
    identity->certificate = g_strdup(json_text_or(status, "clientCertificateData", NULL));
    identity->key = g_strdup(json_text_or(status, "clientKeyData", NULL));
    if (!json_text_is(answer, "kind", "ExecCredential") ||
        !json_text_is(answer, "apiVersion", json_text(exec, "apiVersion")) ||
        !(identity->certificate || *json_text(status, "token")))
        return fail(error, ERROR_PROTOCOL,
                    "the exec plugin %s gave no ExecCredential of %s with a token or a certificate",
                    json_text(exec, "command"), json_text_or(exec, "apiVersion", "any version"));

    g_autoptr(GDateTime) end =
        g_date_time_new_from_iso8601(json_text(status, "expirationTimestamp"), NULL);
    if (end) {
        int64_t seconds = g_date_time_to_unix(end) - g_get_real_time() / G_USEC_PER_SEC;
        identity->expiry = clock_now() + CLAMP(seconds, 1, G_MAXINT32) * SECOND;
    }
    identity->renewable = true;
    return add_token(identity, json_text(status, "token"), error);
}

static bool read_token(KubeIdentity *identity, const json_t *user, GError **error)
{
    if (!*json_text(user, "tokenFile"))
        return add_token(identity, json_text(user, "token"), error);
    g_autofree char *token = kube_config_read(json_text(user, "tokenFile"), error);
    identity->expiry = clock_now() + TOKEN_FILE_LIFETIME;
    identity->renewable = true;
    return token && add_token(identity, token, error);
}

KubeIdentity *kube_identity_obtain(const KubeConfig *config, GError **error)
{
    g_autoptr(KubeIdentity) identity = g_new0(KubeIdentity, 1);
    identity->headers = g_ptr_array_new_with_free_func(g_free);
    /* As with kubectl, credentials are never sent without TLS. */
    bool secure = g_ascii_strncasecmp(json_text(config->cluster, "server"), "https:", 6) == 0;
    const json_t *user = secure ? config->user : NULL;
    if (!kube_config_pem(user, "client-certificate", &identity->certificate, error) ||
        !kube_config_pem(user, "client-key", &identity->key, error) ||
        !read_token(identity, user, error))
        return NULL;
    if (json_at(user, "exec") && !identity->certificate && !identity->headers->len &&
        !ask_plugin(identity, config, error))
        return NULL;
    if (!identity->certificate != !identity->key) {
        fail(error, ERROR_INVALID, "a client certificate for Kubernetes and its key go together");
        return NULL;
    }
    return add_impersonation(identity, config->user, error) ? g_steal_pointer(&identity) : NULL;
}
