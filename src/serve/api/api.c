#include "serve/api/api.h"

#include "base/text.h"
#include "serve/api/info.h"
#include "serve/api/internal.h"

bool api_call_reply(ApiCall *call, json_t *body)
{
    g_autofree char *text = body ? json_format(body, JSON_COMPACT) : NULL;
    json_decref(body);
    if (text)
        g_string_append_c(g_string_append(call->response->whole.body, text), '\n');
    return text != NULL;
}

static bool has_left(const ApiCall *call)
{
    return state_membership(call->api->state) == MEMBERSHIP_LEFT;
}

static bool ping(ApiCall *call)
{
    call->response->whole.type = "text/plain; charset=utf-8";
    call->response->whole.headers =
        has_left(call) ? "Swarm: inactive\r\n" : "Swarm: active/manager\r\n";
    g_string_append(call->response->whole.body, "OK");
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
    {"GET", " swarm ", "", swarm_inspect, 200},
    {"POST", " swarm ", "/init", swarm_init, 200, WRITES_JSON},
    {"POST", " swarm ", "/join", swarm_join},
    {"POST", " swarm ", "/leave", swarm_leave, 200, WRITES},
    {NULL, " swarm ", "/*", swarm_refuse_change},
    {"GET", " distribution ", "/*/json", distribution_get},
    {"GET", " services tasks ", "/*/logs", logs_get},
    {"GET", ALL, "", objects_list, 200},
    {"GET", ALL, "/", objects_list, 200},
    {"GET", ALL, "/*", objects_get, 200},
    {"POST", CREATABLE, "/create", objects_create, 201, WRITES_JSON},
    {"POST", " services nodes" FILES, "/*/update", objects_update, 200, WRITES_JSON},
    {"DELETE", " services nodes ", "/*", objects_remove, 200, WRITES},
    {"DELETE", " networks" FILES, "/*", objects_remove, 204, WRITES},
};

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

static bool needs_swarm(const ApiCall *call, const Route *route)
{
    if (call->kind == KIND_NETWORK)
        return route->handler == objects_create;
    return route->handler == swarm_inspect || strstr(ALL, call->collection);
}

static bool run(ApiCall *call, const Route *route)
{
    call->response->whole.status = route->status;
    while (call->kind < KINDS && !g_str_equal(kind_plural(call->kind), call->collection))
        call->kind++;
    /* Clients know this error by its first words. */
    if (has_left(call) && needs_swarm(call, route))
        return refuse(&call->refusal, REFUSED_UNAVAILABLE, "",
                      "This node is not a swarm manager. Use \"docker swarm init\" and try again.");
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
        g_autofree char *reference = target_match(row->rest, path + strlen(collection));
        call->collection = collection;
        call->reference = reference;
        if (reference)
            return run(call, row);
    }
    return refuse(&call->refusal, REFUSED_NOT_FOUND, "", "page not found");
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
    if (!is_one_word(call->request->registry_auth ?: ""))
        return refuse_invalid(&call->refusal, "", "X-Registry-Auth must be in base64");
    if (call->api->state->load_error)
        return refuse(&call->refusal, REFUSED_OTHER, "", "%s",
                      call->api->state->load_error->message);
    return route(call, call->target->path);
}

void api_handle(const Api *api, const ApiRequest *request, ApiResponse *response)
{
    *response = (ApiResponse){.whole.body = g_string_new(NULL)};
    g_auto(RequestTarget) target = {0};
    ApiCall call = {api, request, api->state->manager, .target = &target, .response = response};
    if (!target_parse(request->target, &target, &call.refusal) || !handle(&call)) {
        response_clear(&response->whole);
        response->whole = response_of_error((int)call.refusal.status, "%s", call.refusal.message);
    }
    json_decref(call.body);
    refusal_clear(&call.refusal);
}

void api_response_clear(ApiResponse *response)
{
    response_clear(&response->whole);
    if (response->input)
        response->free_input(response->input);
}
