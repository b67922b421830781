#include "cli/stack_command.h"
#include "swarm/stack/lock.h"

ExitStatus verb_unlock(const Invocation *invocation)
{
    g_auto(Deployment) deployment = deployment_new(invocation);
    g_autoptr(GError) error = NULL;
    g_autofree char *holder = NULL;
    if (!deployment_connect(&deployment) ||
        !lock_break(deployment.engine, deployment.named->stack, &holder, &error)) {
        deployment_report(&deployment, error);
        return EXIT_FAILED;
    }
    console_print(&invocation->out, STYLE_PLAIN, "%s %s%s.", invocation->stack,
                  holder ? "is unlocked; it was held by " : "was not locked", holder ?: "");
    console_end_line(&invocation->out);
    return EXIT_DONE;
}
