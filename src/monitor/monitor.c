#include "monitor/monitor.h"

#include "base/units.h"
#include "monitor/address_internal.h"
#include "monitor/routes_internal.h"

enum {
    CONNECTIONS = 64,
    IDLE_SECONDS = 10,
    CONNECTION_MEMORY = 32 * KIB, /* for a request's headers, and a piece of its body */
    STACK_SIZE = 256 * KIB,
};

struct Monitor {
    Site site;
    char *url;
    struct MHD_Daemon *daemon;
    GMutex mutex;
    GQueue connections; /* the oldest first */
};

/*
 * At the limit, the oldest connection is closed for the new one. If the new one were refused, a
 * stranger could shut out the hook and the liveness check just by keeping connections open.
 */
static void on_connection(void *data, struct MHD_Connection *connection,
                          G_GNUC_UNUSED void **context, enum MHD_ConnectionNotificationCode event)
{
    Monitor *monitor = data;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&monitor->mutex);
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        g_queue_remove(&monitor->connections, connection);
        return;
    }
    g_queue_push_tail(&monitor->connections, connection);
    if (monitor->connections.length > CONNECTIONS) {
        struct MHD_Connection *oldest = g_queue_pop_head(&monitor->connections);
        shutdown(MHD_get_connection_info(oldest, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
                 SHUT_RDWR);
    }
}

/* Each connection has a thread, so one that waits for the engine holds up no other. */
static struct MHD_Daemon *start_daemon(Monitor *monitor, int listener)
{
    /* clang-format off */
    return MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        route_request, &monitor->site,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_NOTIFY_COMPLETED, route_end_request, NULL,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, monitor,
        /* One that was closed for another counts until its thread has ended. */
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)(4 * CONNECTIONS),
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_SIZE,
        MHD_OPTION_END);
    /* clang-format on */
}

Monitor *monitor_start(const MonitorOptions *options, GError **error)
{
    if (options->hook_secret && !*options->hook_secret) {
        fail(error, ERROR_INVALID, "the hook's secret is empty");
        return NULL;
    }
    char *url = NULL;
    g_auto(GStrv) names = host_names(options->address, options->allowed_hosts, error);
    int listener = names ? address_listen(options->address, &url, error) : -1;
    if (listener < 0)
        return NULL;

    g_autoptr(Monitor) monitor = g_new(Monitor, 1);
    *monitor = (Monitor){
        {g_steal_pointer(&names), status_cache_start(options->read_status, options->data)}, url};
    g_mutex_init(&monitor->mutex);
    if (options->hook_secret)
        monitor->site.hook = hook_start(options->hook_secret, options->on_hook, options->data);
    monitor->daemon = start_daemon(monitor, listener);
    if (monitor->daemon)
        return g_steal_pointer(&monitor);
    fail(error, ERROR_REFUSED, "cannot serve %s: no thread or file descriptor is left", url);
    return NULL;
}

const char *monitor_url(const Monitor *monitor)
{
    return monitor->url;
}

void monitor_stop(Monitor *monitor)
{
    if (!monitor)
        return;
    status_cache_close(monitor->site.cache);
    if (monitor->daemon)
        MHD_stop_daemon(monitor->daemon);
    hook_stop(monitor->site.hook);
    status_cache_free(monitor->site.cache);
    g_strfreev(monitor->site.host_names);
    g_mutex_clear(&monitor->mutex);
    g_free(monitor->url);
    g_free(monitor);
}
