#include "serve/api/api.h"

#include "base/text.h"
#include "serve/api/info.h"
#include "serve/api/internal.h"

#define UNAVAILABLE ((RefusalClass)503)
#define ONE_MACHINE "berth serve is one machine only; for a swarm of several, see \"berth cluster\""

const char *api_call_parameter(const ApiCall *call, const char *name)
{
    return g_hash_table_lookup(call->query, name) ?: "";
}

bool api_call_flag(const ApiCall *call, const char *name)
{
    g_autofree char *value = g_ascii_strdown(api_call_parameter(call, name), -1);
    return !g_strv_contains(WORDS("", "0", "no", "false", "none"), value);
}

bool api_call_reply(ApiCall *call, json_t *body)
{
    g_autofree char *text = body ? json_format(body, JSON_COMPACT) : NULL;
    json_decref(body);
    if (text)
        g_string_append_c(g_string_append(call->response->body, text), '\n');
    return text != NULL;
}

static bool ping(ApiCall *call)
{
    call->response->type = "text/plain; charset=utf-8";
    g_string_append(call->response->body, g_str_equal(call->request->method, "GET") ? "OK" : "");
    return true;
}

static bool version(ApiCall *call)
{
    return api_call_reply(call, info_version(call->api->runtime));
}

static bool info(ApiCall *call)
{
    return api_call_reply(call, info_system(call->api->state, call->api->runtime));
}

static bool swarm(ApiCall *call)
{
    return api_call_reply(call, info_swarm(call->api->state));
}

/* Scripts that run "docker swarm init" recognise this error by its first words. */
static bool refuse_other_swarm(ApiCall *call)
{
    return refuse(&call->refusal, UNAVAILABLE, "",
                  "This node is already part of a swarm. " ONE_MACHINE);
}

static bool refuse_swarm_change(ApiCall *call)
{
    return refuse(&call->refusal, REFUSED_UNSUPPORTED, "",
                  "swarm %s is not supported: " ONE_MACHINE, call->reference);
}

static bool refer_to_runtime(ApiCall *call)
{
    return refuse(&call->refusal, REFUSED_UNSUPPORTED, "",
                  "%s /%s is not supported by berth serve; the containers, images and volumes are "
                  "at %s",
                  call->request->method, call->collection, call->api->runtime->address);
}

typedef enum { READS, WRITES, WRITES_JSON } Effect;

typedef struct {
    const char *method;      /* NULL for any */
    const char *collections; /* with a space before and after each */
    const char *rest;        /* of the path; "*" is a reference */
    ApiHandler *handler;
    int status;
    Effect effect;
} Route;

#define FILES " secrets configs "
#define CREATABLE " services networks" FILES
#define ALL " nodes tasks" CREATABLE

/* The first match is used. */
static const Route routes[] = {
    {"GET", " _ping ", "", ping, 200},
    {"HEAD", " _ping ", "", ping, 200},
    {"GET", " version ", "", version, 200},
    {"GET", " info ", "", info, 200},
    {"GET", " swarm ", "", swarm, 200},
    {"POST", " swarm ", "/init", refuse_other_swarm},
    {"POST", " swarm ", "/join", refuse_other_swarm},
    {NULL, " swarm ", "/*", refuse_swarm_change},
    {"GET", " distribution ", "/*/json", distribution_get},
    {"GET", " services tasks ", "/*/logs", logs_get},
    {"GET", ALL, "", objects_list, 200},
    {"GET", ALL, "/", objects_list, 200},
    {"GET", ALL, "/*", objects_get, 200},
    {"POST", CREATABLE, "/create", objects_create, 201, WRITES_JSON},
    {"POST", " services nodes" FILES, "/*/update", objects_update, 200, WRITES_JSON},
    {"DELETE", " services nodes ", "/*", objects_remove, 200, WRITES},
    {"DELETE", " networks" FILES, "/*", objects_remove, 204, WRITES},
    {NULL, " containers exec images volumes networks plugins system ", "/*", refer_to_runtime},
    {NULL, " volumes plugins build commit events session auth ", "", refer_to_runtime},
};

/* What the pattern's "*" stands for in `text`, or NULL if it does not match. */
static char *match(const char *pattern, const char *text)
{
    const char *star = strchr(pattern, '*');
    if (!star)
        return g_str_equal(pattern, text) ? g_strdup("") : NULL;
    size_t before = (size_t)(star - pattern), around = strlen(pattern) - 1, length = strlen(text);
    bool matches =
        length > around && strncmp(pattern, text, before) == 0 && g_str_has_suffix(text, star + 1);
    return matches ? g_strndup(text + before, length - around) : NULL;
}

static bool read_body(ApiCall *call)
{
    const ApiRequest *request = call->request;
    json_error_t parse_error;
    call->body = json_loadb(request->body ?: "", request->body_size, JSON_DECODE_ANY, &parse_error);
    /* jansson goes on to quote the text, which may be a secret. */
    char *quote = call->body ? NULL : strstr(parse_error.text, " near ");
    if (quote)
        *quote = '\0';
    if (!call->body)
        return refuse_invalid(&call->refusal, "", "invalid JSON at line %d, column %d: %s",
                              parse_error.line, parse_error.column, parse_error.text);
    return json_is_object(call->body) ||
           refuse_invalid(&call->refusal, "", "invalid JSON: the body must be an object");
}

static bool run(ApiCall *call, const Route *route)
{
    call->response->status = route->status;
    while (call->kind < KINDS && !g_str_equal(kind_plural(call->kind), call->collection))
        call->kind++;
    if ((route->effect == WRITES_JSON && !read_body(call)) || !route->handler(call))
        return false;
    g_autoptr(GError) error = NULL;
    return route->effect == READS || state_commit(call->api->state, &error) ||
           refuse(&call->refusal, REFUSED_OTHER, "", "%s", error->message);
}

static bool route(ApiCall *call, const char *path)
{
    path += *path == '/';
    g_autofree char *collection = g_strndup(path, strcspn(path, "/ "));
    g_autofree char *spaced = g_strconcat(" ", collection, " ", NULL);
    for (const Route *row = routes; row < routes + G_N_ELEMENTS(routes); row++) {
        if ((row->method && !g_str_equal(row->method, call->request->method)) ||
            !strstr(row->collections, spaced))
            continue;
        g_autofree char *reference = match(row->rest, path + strlen(collection));
        call->collection = collection;
        call->reference = reference;
        if (reference)
            return run(call, row);
    }
    return refuse(&call->refusal, REFUSED_NOT_FOUND, "", "page not found");
}

/* The path without a prefix such as "/v1.45". Clients match the text of both errors. */
static const char *skip_version(const char *path, Refusal *refusal)
{
    if (!g_str_has_prefix(path, "/v1.") || !g_ascii_isdigit(path[strlen("/v1.")]))
        return path;
    char *rest = NULL;
    guint64 minor = g_ascii_strtoull(path + strlen("/v1."), &rest, 10);
    if (minor > SERVE_API % 100)
        refuse_invalid(refusal, "",
                       "client version 1.%" G_GUINT64_FORMAT
                       " is too new. Maximum supported API version is " SERVE_API_TEXT,
                       minor);
    else if (minor < OLDEST_CLIENT_API % 100)
        refuse_invalid(refusal, "",
                       "client version 1.%d is too old. Minimum supported API version is 1.%d",
                       (int)minor, OLDEST_CLIENT_API % 100);
    return refusal->message ? NULL : rest;
}

/* The text is sent to the runtime in a header. */
static bool is_one_word(const char *text)
{
    while (g_ascii_isgraph(*text))
        text++;
    return !*text;
}

static bool handle(ApiCall *call)
{
    const char *target = call->request->target, *mark = strchrnul(target, '?');
    g_autofree char *path = g_uri_unescape_segment(target, mark, NULL);
    g_autoptr(GHashTable) query =
        g_uri_parse_params(mark + !!*mark, -1, "&", G_URI_PARAMS_WWW_FORM, NULL);
    if (!path || !g_utf8_validate(path, -1, NULL) || !query)
        return refuse_invalid(&call->refusal, "", "the path or its query is not encoded rightly");
    if (!is_one_word(call->request->registry_auth ?: ""))
        return refuse_invalid(&call->refusal, "", "X-Registry-Auth must be in base64");
    if (call->api->state->load_error)
        return refuse(&call->refusal, REFUSED_OTHER, "", "%s",
                      call->api->state->load_error->message);
    call->query = query;
    const char *rest = skip_version(path, &call->refusal);
    return rest && route(call, rest);
}

void api_handle(const Api *api, const ApiRequest *request, ApiResponse *response)
{
    *response = (ApiResponse){.type = "application/json", .body = g_string_new(NULL)};
    ApiCall call = {api, request, api->state->manager, .response = response};
    if (!handle(&call)) {
        response->status = (int)call.refusal.status;
        g_string_truncate(response->body, 0);
        api_call_reply(&call, connection_error_body(call.refusal.message));
    }
    json_decref(call.body);
    refusal_clear(&call.refusal);
}

void api_response_clear(ApiResponse *response)
{
    if (response->body)
        g_string_free(response->body, TRUE);
    if (response->input)
        response->free_input(response->input);
}
