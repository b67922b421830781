/* Coroutines that share one HTTP client. Nothing listens on its socket, so each request fails. */
#include "support.h"

#include "base/units.h"
#include "http/client.h"

#include <glib/gstdio.h>

typedef struct {
    char *directory;
    HttpClient *client;
    Cancel cancel;
    GString *events;
} Shared;

static void shared_open(Shared *shared)
{
    *shared = (Shared){g_dir_make_tmp("berth-test-XXXXXX", NULL), .events = g_string_new(NULL)};
    g_auto(HttpTarget) target = {g_strconcat("unix://", shared->directory, "/socket", NULL)};
    shared->client = http_client_new(&target, MINUTE, &shared->cancel, NULL);
}

static void shared_clear(Shared *shared)
{
    http_client_free(shared->client);
    g_rmdir(shared->directory);
    g_free(shared->directory);
    g_string_free(shared->events, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shared, shared_clear)

/* Notes why a request was stopped, or else that it was sent. */
static void note_reply(const HttpReply *reply, void *data)
{
    Shared *shared = data;
    g_string_append_printf(shared->events, "%s; ",
                           reply->error->code == ERROR_CANCELLED ? reply->error->message : "sent");
}

static void call(Shared *shared, int64_t delay)
{
    http_send(shared->client, &(HttpRequest){.path = "/", .delay = delay}, note_reply, shared);
    http_run(shared->client);
}

static void wait_for_a_day(void *data)
{
    call(data, MINUTE * 60 * 24);
}

static void call_twice_and_cancel(void *data)
{
    Shared *shared = data;
    call(shared, 0);
    call(shared, 0);
    cancel_request(&shared->cancel);
}

static void a_coroutine_waits_only_for_its_own_requests(void)
{
    g_auto(Shared) shared;
    shared_open(&shared);
    http_spawn(shared.client, wait_for_a_day, &shared);
    http_spawn(shared.client, call_twice_and_cancel, &shared);
    g_assert_cmpstr(shared.events->str, ==, "");
    http_run(shared.client);
    g_assert_cmpstr(shared.events->str, ==, "sent; sent; interrupted; ");
}

static TickResult stop(G_GNUC_UNUSED void *data, const char **reason)
{
    *reason = "stopped";
    return TICK_STOP;
}

static void call_once(void *data)
{
    call(data, 0);
}

static void be_stopped(void *data)
{
    http_set_tick(((Shared *)data)->client, stop, NULL);
    call_once(data);
}

static void a_tick_stops_only_its_own_coroutine(void)
{
    g_auto(Shared) shared;
    shared_open(&shared);
    http_spawn(shared.client, be_stopped, &shared);
    http_spawn(shared.client, call_once, &shared);
    http_run(shared.client);
    call_once(&shared);
    g_assert_cmpstr(shared.events->str, ==, "stopped; sent; sent; ");
}

static void send_again(G_GNUC_UNUSED const HttpReply *reply, void *data)
{
    http_send(((Shared *)data)->client, &(HttpRequest){.path = "/"}, note_reply, data);
}

static void call_through_a_callback(void *data)
{
    Shared *shared = data;
    http_send(shared->client, &(HttpRequest){.path = "/"}, send_again, shared);
    http_run(shared->client);
    g_string_append(shared->events, "returned; ");
}

static void spawn_another(void *data)
{
    http_spawn(((Shared *)data)->client, call_through_a_callback, data);
}

static void what_a_coroutine_or_its_callback_starts_is_waited_for(void)
{
    g_auto(Shared) shared;
    shared_open(&shared);
    http_spawn(shared.client, spawn_another, &shared);
    http_run(shared.client);
    g_assert_cmpstr(shared.events->str, ==, "sent; returned; ");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_coroutine_waits_only_for_its_own_requests);
    ADD_TEST(a_tick_stops_only_its_own_coroutine);
    ADD_TEST(what_a_coroutine_or_its_callback_starts_is_waited_for);
    return g_test_run();
}
