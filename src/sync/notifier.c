#include "sync/notifier.h"

#include "base/text.h"
#include "base/threads.h"
#include "base/units.h"
#include "http/client.h"

#define POST_TIMEOUT (10 * SECOND)
#define CLOSING_POLL (100 * MILLISECOND)

enum { MOST_WAITING = 1000 };

static const int64_t retry_delays[] = {SECOND, 5 * SECOND, 30 * SECOND, 2 * MINUTE, 10 * MINUTE};

struct Notifier {
    HttpClient *client;
    char *path, *authorization;
    void (*gave_up)(const char *why, void *data);
    void *data;
    Threads *thread;
    atomic_int waiting;
    atomic_bool closing;
    bool has_failed_closing;
};

typedef struct {
    char *failure;
    bool is_final;
} Delivery;

static void on_reply(const HttpReply *reply, void *data)
{
    Delivery *delivery = data;
    long status = reply->status;
    if (reply->error)
        delivery->failure = g_strdup(reply->error->message);
    else if (status / 100 != 2)
        delivery->failure = g_strdup_printf("HTTP status %ld", status);
    delivery->is_final = !reply->error && status < 500 && status != 408 && status != 429;
}

static Delivery post(const Notifier *notifier, const char *body)
{
    Delivery delivery = {0};
    const HttpRequest request = {"POST", notifier->path, body,
                                 WORDS("Content-Type: application/json", notifier->authorization)};
    http_send(notifier->client, &request, on_reply, &delivery);
    http_run(notifier->client);
    return delivery;
}

static void deliver(void *item, void *data)
{
    g_autofree char *body = item;
    Notifier *notifier = data;
    for (size_t attempt = 0; !notifier->has_failed_closing; attempt++) {
        bool is_last = notifier->closing || attempt == G_N_ELEMENTS(retry_delays);
        const Delivery delivery = post(notifier, body);
        g_autofree char *failure = delivery.failure;
        if (failure && (is_last || delivery.is_final)) {
            notifier->gave_up(failure, notifier->data);
            notifier->has_failed_closing = notifier->closing && !delivery.is_final;
        }
        if (is_last || delivery.is_final)
            break;
        for (int64_t end = clock_now() + retry_delays[attempt];
             clock_now() < end && !notifier->closing;)
            g_usleep(CLOSING_POLL / 1000);
    }
    notifier->waiting--;
}

static char *authorization_of(GUri *uri)
{
    g_autofree char *login = g_uri_unescape_string(g_uri_get_userinfo(uri), NULL);
    g_autofree char *encoded = login ? g_base64_encode((guchar *)login, strlen(login)) : NULL;
    return login ? g_strconcat("Authorization: Basic ", encoded, NULL) : NULL;
}

Notifier *notifier_new(const char *url, void (*gave_up)(const char *why, void *data), void *data,
                       GError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    if (!uri || !g_strv_contains(WORDS("http", "https"), g_uri_get_scheme(uri)) ||
        !*(g_uri_get_host(uri) ?: "")) {
        fail(error, ERROR_INVALID, "the address to notify is not an http:// or https:// URL");
        return NULL;
    }
    g_auto(HttpTarget) target = {g_uri_join(G_URI_FLAGS_NONE, g_uri_get_scheme(uri), NULL,
                                            g_uri_get_host(uri), g_uri_get_port(uri), "", NULL,
                                            NULL)};
    HttpClient *client = http_client_new(&target, POST_TIMEOUT, NULL, error);
    if (!client)
        return NULL;
    Notifier *notifier = g_new(Notifier, 1);
    *notifier = (Notifier){client, g_strjoin("?", g_uri_get_path(uri), g_uri_get_query(uri), NULL),
                           authorization_of(uri), gave_up, data};
    notifier->thread = threads_start(deliver, notifier, 1);
    return notifier;
}

void notifier_send(Notifier *notifier, json_t *event)
{
    if (notifier && notifier->waiting >= MOST_WAITING) {
        notifier->gave_up("too many others are waiting", notifier->data);
    } else if (notifier) {
        notifier->waiting++;
        threads_add(notifier->thread, json_format(event, JSON_COMPACT));
    }
    json_decref(event);
}

void notifier_free(Notifier *notifier)
{
    if (!notifier)
        return;
    notifier->closing = true;
    threads_finish(notifier->thread);
    http_client_free(notifier->client);
    g_free(notifier->path);
    g_free(notifier->authorization);
    g_free(notifier);
}
