#include "provider/plugin/server.h"

#include "base/threads.h"
#include "provider/plugin/grpc.h"
#include "provider/plugin/protocol.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

#define SHUTDOWN "/plugin.GRPCController/Shutdown"

typedef struct {
    Provider *provider;
    Grpc *grpc;
    Threads *workers;
    GAsyncQueue *finished; /* of Job */
    int bell;              /* rung for each */
    bool leaving;
} Server;

typedef struct {
    int32_t call;
    char *method;
    GBytes *request, *reply;
} Job;

static void job_free(void *data)
{
    Job *job = data;
    g_free(job->method);
    g_bytes_unref(job->request);
    g_bytes_unref(job->reply);
    g_free(job);
}

static void work(void *item, void *data)
{
    Job *job = item;
    const Server *server = data;
    job->reply = protocol_call(server->provider, job->method, job->request);
    g_async_queue_push(server->finished, job);
    eventfd_write(server->bell, 1);
}

static bool serves(const char *method, G_GNUC_UNUSED void *server)
{
    return g_str_equal(method, SHUTDOWN) || protocol_serves(method);
}

static void on_call(int32_t call, const char *method, GBytes *request, void *data)
{
    Server *server = data;
    if (g_str_equal(method, SHUTDOWN)) {
        g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
        grpc_answer(server->grpc, call, nothing);
        server->leaving = true;
        return;
    }
    const Job job = {call, g_strdup(method), g_bytes_ref(request)};
    threads_add(server->workers, g_memdup2(&job, sizeof job));
}

static void collect_replies(const Server *server)
{
    eventfd_read(server->bell, &(eventfd_t){0});
    for (Job *job; (job = g_async_queue_try_pop(server->finished)); job_free(job))
        grpc_answer(server->grpc, job->call, job->reply);
}

static void converse(Server *server, Channel *channel)
{
    g_autoptr(GByteArray) output = g_byte_array_new();
    for (;;) {
        g_autoptr(GByteArray) input = g_byte_array_new();
        if (!channel_read(channel, input) || !grpc_receive(server->grpc, input->data, input->len))
            return;
        collect_replies(server);
        bool open = grpc_take_output(server->grpc, output);
        if (!channel_write(channel, output) || ((server->leaving || !open) && !output->len))
            return;

        struct pollfd waited[] = {
            {channel_descriptor(channel), output->len ? POLLIN | POLLOUT : POLLIN},
            {server->bell, POLLIN},
        };
        (void)poll(waited, G_N_ELEMENTS(waited), -1);
    }
}

bool server_run(Channel *channel, const ProviderKind *kind, char *const *environment,
                Cancel *cancel, GError **error)
{
    if (!channel_accept(channel, cancel, error))
        return false;
    Server server = {.bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    if (server.bell < 0)
        return fail(error, ERROR_REFUSED, "cannot make an eventfd: %s", g_strerror(errno));

    server.provider = provider_new(kind, environment, cancel);
    server.grpc = grpc_new(&(GrpcService){serves, on_call, &server});
    server.finished = g_async_queue_new_full(job_free);
    server.workers = threads_start(work, &server, THREADS_AS_NEEDED);
    converse(&server, channel);

    /* Nobody is left to hear what the calls would find. */
    cancel_request(cancel);
    threads_finish(server.workers);
    g_async_queue_unref(server.finished);
    grpc_free(server.grpc);
    provider_free(server.provider);
    close(server.bell);
    return true;
}
