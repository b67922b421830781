#include "provider/resources/engine_requests.h"

#define POLL_INTERVAL (200 * MILLISECOND)

json_t *call_find(Call *call, const char *path, GError **error)
{
    if (!call_engine(call, error))
        return NULL;
    g_autoptr(GError) cause = NULL;
    json_auto_t *reply = engine_call(call->engine, &(EngineRequest){.path = path}, &cause);
    if (json_is_object(reply))
        return g_steal_pointer(&reply);
    if (cause && cause->code == ERROR_NOT_FOUND)
        return json_null();
    if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    else
        engine_protocol_error(call->engine, "its reply is not an object", error);
    return NULL;
}

bool call_delete(Call *call, const char *path, EngineCause busy, int64_t timeout, GError **error)
{
    if (!call_engine(call, error))
        return false;
    int64_t deadline = clock_now() + timeout;
    for (EngineRequest request = {"DELETE", path};; request.delay = POLL_INTERVAL) {
        g_autoptr(GError) cause = NULL;
        json_decref(engine_call(call->engine, &request, &cause));
        if (!cause || cause->code == ERROR_NOT_FOUND)
            return true;
        if (!engine_error_has(cause, busy) || clock_now() > deadline)
            return fail_from(error, cause, "%s", cause->message);
    }
}
