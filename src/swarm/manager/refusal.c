#include "swarm/manager/refusal.h"

bool refuse(Refusal *refusal, RefusalClass status, const char *path, const char *format, ...)
{
    if (!refusal || refusal->message)
        return false;
    va_list arguments;
    va_start(arguments, format);
    *refusal = (Refusal){status, g_strdup(path), g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    return false;
}

void refusal_clear(Refusal *refusal)
{
    g_free(refusal->path);
    g_free(refusal->message);
    *refusal = (Refusal){0};
}
