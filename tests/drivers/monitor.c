/*
 * The monitor by itself, for tests of the hook, and of states that take a swarm long to reach.
 *
 *   monitor FILE [SECRET]
 *
 * It serves the status in FILE until stdin ends. It prints its URL, and then a line for each read
 * and each call of the hook.
 */
#include "monitor/monitor.h"

#include "swarm/stack/status.h"

#include <stdio.h>

static json_t *read_status(void *path)
{
    puts("read");
    json_error_t error;
    return json_load_file(path, 0, &error) ?: status_of_error(error.text);
}

static void on_hook(G_GNUC_UNUSED void *path)
{
    puts("hook");
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    setvbuf(stdout, NULL, _IOLBF, 0);
    g_autoptr(GError) error = NULL;
    g_autoptr(Monitor) monitor =
        monitor_start(&(MonitorOptions){"0", NULL, read_status, argv[2], on_hook, argv[1]}, &error);
    puts(monitor ? monitor_url(monitor) : error->message);
    while (monitor && getchar() != EOF)
        continue;
    return monitor ? 0 : 1;
}
