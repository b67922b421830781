#include "serve/agent/podman.h"

#include "base/text.h"
#include "base/units.h"
#include "serve/loop/sockets.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define START_TIMEOUT (2 * MINUTE)
#define STOP_TIMEOUT (10 * SECOND)
#define GLANCE (20 * MILLISECOND)

struct Podman {
    Loop *loop;
    char **arguments, **environment;
    char *socket, *log;
    GPid pid; /* 0 while there is none */
    struct event *child_signal;
    Timer *revival;
};

static void add_place(GStrvBuilder *arguments, const char *option, const char *parent,
                      const char *name)
{
    g_autofree char *text = g_strconcat(option, "=", parent, name, NULL);
    g_strv_builder_add(arguments, text);
}

static char **make_arguments(const Folder *folder, const char *socket)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add(arguments, "podman");
    add_place(arguments, "--root", folder->path, "/podman/storage");
    add_place(arguments, "--network-config-dir", folder->path, "/podman/networks");
    add_place(arguments, "--runroot", folder->memory, "/run");
    add_place(arguments, "--tmpdir", folder->memory, "/tmp");
    g_strv_builder_add(arguments, "--events-backend=file");
    g_strv_builder_add(arguments, "--network-backend=netavark"); /* the one with DNS built in */
    if (!g_file_test("/run/systemd/system", G_FILE_TEST_IS_DIR))
        g_strv_builder_add(arguments, "--cgroup-manager=cgroupfs");
    /* crun, which Podman prefers, refuses a machine that has both versions of cgroups. */
    g_autofree char *runc = g_find_program_in_path("runc");
    if (runc && g_file_test("/sys/fs/cgroup/unified", G_FILE_TEST_IS_DIR))
        add_place(arguments, "--runtime", runc, "");

    g_autofree char *address = g_strconcat("unix://", socket, NULL);
    for (const char *const *word = WORDS("system", "service", "--time=0", address); *word; word++)
        g_strv_builder_add(arguments, *word);
    return g_strv_builder_end(arguments);
}

/* Without what would have it talk to another Podman, or take this process's place with systemd. */
static char **make_environment(void)
{
    char **environment = g_get_environ();
    for (const char *const *name = WORDS("CONTAINER_HOST", "CONTAINER_CONNECTION", "NOTIFY_SOCKET",
                                         "LISTEN_FDS", "LISTEN_PID");
         *name; name++)
        environment = g_environ_unsetenv(environment, *name);
    return environment;
}

/* It must outlast a Ctrl-C, to stop the containers; but not this process, however that ends. */
static void set_up_child(G_GNUC_UNUSED void *data)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static bool spawn(Podman *podman, int log_flags, GError **error)
{
    unlink(podman->socket);
    /* On a full disk, it runs without its log. */
    int log = open(podman->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | log_flags, 0600);
    g_autoptr(GError) cause = NULL;
    GSpawnFlags flags =
        G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL;
    g_spawn_async_with_fds("/", podman->arguments, podman->environment, flags, set_up_child, NULL,
                           &podman->pid, -1, -1, log, &cause);
    if (log >= 0)
        close(log);
    return !cause || fail(error, ERROR_NOT_FOUND,
                          "cannot start Podman (%s); install podman, netavark and aardvark-dns, or "
                          "name a running Docker or Podman with --runtime",
                          cause->message);
}

static bool has_ended(Podman *podman)
{
    if (podman->pid && waitpid(podman->pid, NULL, WNOHANG) != 0)
        podman->pid = 0;
    return !podman->pid;
}

/* Sleeps for a moment, unless the time is up. */
static bool bide(int64_t deadline)
{
    g_usleep(GLANCE / 1000);
    return clock_now() < deadline;
}

static char *last_words(const Podman *podman)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(podman->log, &text, NULL, NULL))
        return g_strdup("");
    const char *line = strrchr(g_strchomp(text), '\n');
    return g_utf8_make_valid(line ? line + 1 : text, -1);
}

static bool await_answer(Podman *podman, const Cancel *cancel, GError **error)
{
    for (int64_t deadline = clock_now() + START_TIMEOUT; !socket_answers(podman->socket, NULL);) {
        if (cancel_requested(cancel))
            return fail(error, ERROR_CANCELLED, "interrupted");
        if (has_ended(podman) || !bide(deadline)) {
            g_autofree char *words = last_words(podman);
            return fail(error, ERROR_UNREACHABLE, "Podman does not start (%s); see %s", words,
                        podman->log);
        }
    }
    return true;
}

static void revive(void *data)
{
    Podman *podman = data;
    g_autoptr(GError) error = NULL;
    if (spawn(podman, 0, &error))
        return;
    loop_warn(podman->loop, "%s", error->message);
    timer_set(podman->revival, STOP_TIMEOUT);
}

static void on_child_signal(G_GNUC_UNUSED int number, G_GNUC_UNUSED short what, void *data)
{
    Podman *podman = data;
    if (!podman->pid || !has_ended(podman))
        return;
    loop_warn(podman->loop, "Podman has ended, and is started again; see %s", podman->log);
    timer_set(podman->revival, SECOND);
}

Podman *podman_start(Loop *loop, const Folder *folder, const Cancel *cancel, GError **error)
{
    g_autoptr(Podman) podman = g_new(Podman, 1);
    *podman = (Podman){
        .loop = loop,
        .environment = make_environment(),
        .socket = g_build_filename(folder->path, "podman.sock", NULL),
        .log = g_build_filename(folder->path, "podman.log", NULL),
        .child_signal = evsignal_new(loop->base, SIGCHLD, on_child_signal, podman),
        .revival = timer_new(loop, revive, podman),
    };
    podman->arguments = make_arguments(folder, podman->socket);
    event_add(podman->child_signal, NULL);
    if (!socket_check_length(podman->socket, error))
        return NULL;

    /* After a crash the last one may still be going, and would take the new socket with it. */
    for (int64_t deadline = clock_now() + STOP_TIMEOUT;
         socket_answers(podman->socket, NULL) && bide(deadline);)
        continue;
    return spawn(podman, O_TRUNC, error) && await_answer(podman, cancel, error)
               ? g_steal_pointer(&podman)
               : NULL;
}

void podman_free(Podman *podman)
{
    if (!podman)
        return;
    if (!has_ended(podman))
        kill(podman->pid, SIGTERM);
    for (int64_t deadline = clock_now() + STOP_TIMEOUT; !has_ended(podman);)
        if (!bide(deadline))
            kill(podman->pid, SIGKILL);
    event_free(podman->child_signal);
    timer_free(podman->revival);
    g_strfreev(podman->arguments);
    g_strfreev(podman->environment);
    g_free(podman->socket);
    g_free(podman->log);
    g_free(podman);
}

const char *podman_socket(const Podman *podman)
{
    return podman->socket;
}
