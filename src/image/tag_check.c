#include "image/tag_check.h"

#include "base/each.h"
#include "image/registry_session_internal.h"

/* A token grows with its scopes, and many servers take no header above 8 KiB. */
enum { REPOSITORIES_PER_TOKEN = 15 };

typedef struct {
    TagCheck *check;
    RegistryCall *call;
    json_t *challenge; /* set while it needs a login */
    bool is_shared;    /* its token is for several repositories, and may not cover its own */
} Head;

/* The answer to a challenge, for one repository or several. */
typedef struct {
    GPtrArray *heads;
    json_t *scopes;
    RegistryCall *call; /* for a token; NULL if none is needed */
    char *authorization;
} Login;

TagCheck *tag_check_new(const char *reference, const char *auth)
{
    Image *image = image_parse(reference, NULL);
    return image ? g_memdup2(&(TagCheck){image, g_strdup(auth)}, sizeof(TagCheck)) : NULL;
}

void tag_check_free(TagCheck *check)
{
    if (!check)
        return;
    image_free(check->image);
    g_free(check->auth);
    g_free(check->digest);
    g_free(check);
}

static Head *head_new(const RegistrySession *session, TagCheck *check)
{
    const Image *image = check->image;
    Head *head = g_new(Head, 1);
    *head = (Head){check, registry_session_call(session, "HEAD", image, "manifests",
                                                image->digest ?: image->tag)};
    return head;
}

static void head_free(void *data)
{
    Head *head = data;
    registry_call_free(head->call);
    json_decref(head->challenge);
    g_free(head);
}

static void login_free(void *data)
{
    Login *login = data;
    g_ptr_array_unref(login->heads);
    json_decref(login->scopes);
    registry_call_free(login->call);
    g_free(login->authorization);
    g_free(login);
}

static bool is_unreachable(const RegistrySession *session)
{
    return json_flag(session->access->notes, "Unreachable");
}

/* A connection that breaks is the fault of one request, unless none has worked yet. */
static void note_failure(const RegistrySession *session, const RegistryCall *call)
{
    const GError *error = call->reply.error;
    if (error && error->code != ERROR_CANCELLED &&
        (error->code == ERROR_TIMED_OUT || !session->scheme))
        json_put(session->access->notes, "Unreachable", json_true());
}

static TagState state_of(const RegistryCall *call)
{
    long status = call->reply.status;
    if (status == 200 &&
        image_digest_is_valid(registry_call_header(call, "docker-content-digest") ?: ""))
        return TAG_FOUND;
    /* Any web server or proxy can say 404. */
    if (status == 404 && registry_call_header(call, "docker-distribution-api-version"))
        return TAG_MISSING;
    return status == 401 || status == 403 ? TAG_REFUSED : TAG_UNKNOWN;
}

static void take_reply(const RegistrySession *session, Head *head)
{
    const RegistryCall *call = head->call;
    TagCheck *check = head->check;
    long status = call->reply.status;
    note_failure(session, call);
    if (status == 401) {
        json_auto_t *challenges = registry_challenges(call);
        json_replace(&head->challenge, json_incref(json_array_get(challenges, 0)));
    }
    /* Registries refuse a token that lacks a scope in many ways, and some say 404. */
    if (head->is_shared && status / 100 == 4 && status != 429)
        return;
    if (status != 401)
        json_replace(&head->challenge, NULL);

    check->state = state_of(call);
    if (check->state == TAG_FOUND)
        check->digest = g_strdup(registry_call_header(call, "docker-content-digest"));
    if (check->state == TAG_FOUND || check->state == TAG_MISSING)
        registry_login_store(session->access, check->image, call->authorization);
}

static void send_heads(RegistrySession *session, const GPtrArray *heads)
{
    if (is_unreachable(session))
        return;
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    EACH (const Head, head, heads)
        g_ptr_array_add(calls, head->call);
    registry_send_all(session, (RegistryCall **)calls->pdata, calls->len);
    EACH (Head, head, heads)
        take_reply(session, head);
}

/* Heads with the same scope have the same Login, which is for up to `size` scopes. */
static GPtrArray *gather_logins(const GPtrArray *heads, size_t size)
{
    GPtrArray *logins = g_ptr_array_new_with_free_func(login_free);
    g_autoptr(GHashTable) by_scope = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Login *last = NULL;
    EACH (Head, head, heads) {
        if (!head->challenge)
            continue;
        g_autofree char *usual = registry_pull_scope(head->check->image);
        const char *scope = json_text_or(head->challenge, "parameters.scope", usual);
        if (!g_hash_table_contains(by_scope, scope)) {
            if (!last || json_array_size(last->scopes) == size) {
                last = g_memdup2(&(Login){g_ptr_array_new(), json_array()}, sizeof *last);
                g_ptr_array_add(logins, last);
            }
            json_array_append_new(last->scopes, json_string(scope));
            g_hash_table_insert(by_scope, g_strdup(scope), last);
        }
        g_ptr_array_add(((Login *)g_hash_table_lookup(by_scope, scope))->heads, head);
    }
    return logins;
}

static void fetch_tokens(RegistrySession *session, const GPtrArray *logins)
{
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    EACH (Login, login, logins) {
        const Head *first = login->heads->pdata[0];
        login->call =
            registry_token_call(session, first->challenge, login->scopes, &login->authorization);
        if (login->call)
            g_ptr_array_add(calls, login->call);
    }
    registry_send_all(session, (RegistryCall **)calls->pdata, calls->len);
    EACH (Login, login, logins)
        if (login->call) {
            note_failure(session, login->call);
            login->authorization = registry_token_header(login->call);
        }
}

/* Logs in for the heads that need it, and sends them again. Some may then need a token each. */
static void log_in(RegistrySession *session, const GPtrArray *heads, size_t scopes_per_token)
{
    if (is_unreachable(session))
        return;
    g_autoptr(GPtrArray) logins = gather_logins(heads, scopes_per_token);
    fetch_tokens(session, logins);

    g_autoptr(GPtrArray) again = g_ptr_array_new();
    EACH (const Login, login, logins) {
        /* A wrong password is not tried once more for each repository. */
        bool is_wrong = login->call && login->call->reply.status == 401 && session->access->auth;
        EACH (Head, head, login->heads) {
            head->is_shared = login->call && json_array_size(login->scopes) > 1 && !is_wrong;
            g_free(head->call->authorization);
            head->call->authorization = g_strdup(login->authorization);
            if (login->authorization)
                g_ptr_array_add(again, head);
        }
    }
    send_heads(session, again);
    EACH (Head, head, heads)
        if (!head->is_shared)
            json_replace(&head->challenge, NULL);
}

/* The first request goes alone. It shows whether the registry answers, and what login it wants. */
static void check_with_one_login(const GPtrArray *checks, const RegistryAccess *access)
{
    g_auto(RegistrySession) session = {((TagCheck *)checks->pdata[0])->image, access};
    if (is_unreachable(&session))
        return;
    g_autoptr(GPtrArray) heads = g_ptr_array_new_with_free_func(head_free);
    Head *first = head_new(&session, checks->pdata[0]);
    g_ptr_array_add(heads, first);
    registry_session_try(&session, first->call);
    take_reply(&session, first);

    /* If there is a login to give, the others do not wait to be asked for it. */
    bool logs_in =
        json_text_is(first->challenge, "scheme", "bearer") || (first->challenge && access->auth);
    g_autoptr(GPtrArray) ready = g_ptr_array_new();
    for (guint i = 1; i < checks->len; i++) {
        Head *head = head_new(&session, checks->pdata[i]);
        g_ptr_array_add(heads, head);
        if (logs_in && !head->call->authorization) {
            head->challenge = json_deep_copy(first->challenge);
            json_put(head->challenge, "parameters.scope", NULL);
        } else {
            g_ptr_array_add(ready, head);
        }
    }
    send_heads(&session, ready);
    log_in(&session, heads, REPOSITORIES_PER_TOKEN);
    log_in(&session, heads, 1);
}

void tag_checks_run(const GPtrArray *checks, const RegistryAccess *access)
{
    json_auto_t *done = json_object();
    EACH (const TagCheck, first, checks) {
        if (json_object_get(done, first->auth ?: ""))
            continue;
        json_object_set(done, first->auth ?: "", json_true());
        g_autoptr(GPtrArray) alike = g_ptr_array_new();
        EACH (TagCheck, check, checks)
            if (g_strcmp0(check->auth, first->auth) == 0)
                g_ptr_array_add(alike, check);
        RegistryAccess with_login = *access;
        with_login.auth = first->auth;
        with_login.saves_handshakes = true;
        check_with_one_login(alike, &with_login);
    }
}
