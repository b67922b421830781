/* Reads the state of a pod's containers from its status. */
#include "pipeline/kube/internal.h"

#include "base/text.h"
#include "pipeline/kube/container_internal.h"

bool pod_status_is_start_error(const json_t *status)
{
    const json_t *waiting = json_at(status, "state.waiting");
    return !g_strv_contains(WORDS("", "ContainerCreating", "PodInitializing"),
                            json_text(waiting, "reason")) &&
           !strstr(json_text(waiting, "message"), "missing value for " GATE_SUBPATH_VARIABLE);
}

bool pod_status_has_container(const json_t *pod, const char *state)
{
    JSON_EACH (status, json_at(pod, "status.containerStatuses"))
        if (json_at(json_at(status, "state"), state))
            return true;
    return false;
}
