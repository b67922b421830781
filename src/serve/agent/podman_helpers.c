#include "serve/agent/podman_helpers.h"

#include <glib.h>
#include <signal.h>
#include <string.h>

/* 0 if `text` is not a process ID. */
static pid_t parse_pid(const char *text)
{
    guint64 pid = 0;
    g_ascii_string_to_unsigned(text, 10, 2, G_MAXINT, &pid, NULL);
    return (pid_t)pid;
}

/* `line` has a zero byte after each argument. */
static bool has_argument(const char *line, size_t size, const char *argument)
{
    for (const char *word = line; word < line + size; word += strlen(word) + 1)
        if (g_str_equal(word, argument))
            return true;
    return false;
}

bool podman_helpers_end(const char *run_root)
{
    bool found = false;
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        g_autofree char *path = g_build_filename("/proc", name, "cmdline", NULL);
        g_autofree char *line = NULL;
        size_t size = 0;
        pid_t pid = parse_pid(name);
        if (!pid || !g_file_get_contents(path, &line, &size, NULL) ||
            !has_argument(line, size, "--runroot") || !has_argument(line, size, run_root))
            continue;
        found = true;
        if (has_argument(line, size, "--exit-delay"))
            kill(pid, SIGKILL);
    }
    return found;
}

void podman_helpers_end_pause(const char *tmp_dir)
{
    g_autofree char *path = g_build_filename(tmp_dir, "pause.pid", NULL);
    g_autofree char *text = NULL;
    pid_t pid = g_file_get_contents(path, &text, NULL, NULL) ? parse_pid(g_strstrip(text)) : 0;
    if (pid)
        kill(pid, SIGKILL);
}
