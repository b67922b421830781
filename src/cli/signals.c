#include "cli/signals.h"

#include "base/units.h"

#include <glib.h>
#include <signal.h>

/* `timeout` and `sudo` pass a signal to the program and to its group, which is not asking twice. */
enum { ECHO_MILLISECONDS = 500 };

/* The only globals, since a signal handler has no other way to reach them. */
static Cancel interruption;
static atomic_uint first_at; /* in milliseconds, which may wrap; 0 for never */

static void on_interrupt(int number)
{
    unsigned now = (unsigned)(clock_now() / MILLISECOND) ?: 1, first = 0;
    cancel_request(&interruption);
    if (!atomic_compare_exchange_strong(&first_at, &first, now) && number != SIGHUP &&
        (int)(now - first) > ECHO_MILLISECONDS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void ignore_signal(G_GNUC_UNUSED int number)
{
}

void signals_overlook(int number)
{
    sigaction(number, &(struct sigaction){.sa_handler = ignore_signal, .sa_flags = SA_RESTART},
              NULL);
}

Cancel *signals_catch(void)
{
    const struct sigaction interrupt = {.sa_handler = on_interrupt};
    struct sigaction on_hangup;
    sigaction(SIGINT, &interrupt, NULL);
    sigaction(SIGTERM, &interrupt, NULL);
    /* Under nohup, the program is meant to outlive its terminal. */
    if (sigaction(SIGHUP, NULL, &on_hangup) == 0 && on_hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &interrupt, NULL);
    signals_overlook(SIGPIPE); /* a closed pipe must not end an apply halfway */
    return &interruption;
}
