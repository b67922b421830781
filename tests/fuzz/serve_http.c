/* The bytes that a client sends to berth serve, read as HTTP requests until one is refused. */
#include "fuzz.h"

#include "base/each.h"
#include "serve/events/filter.h"
#include "serve/http/request.h"
#include "serve/http/target.h"

#include <string.h>

/* These go on to the runtime, where a line break would start another header or request. */
static void check_is_one_line(const char *text)
{
    g_assert_null(strpbrk(text, "\r\n"));
}

static void check_target(const char *sent)
{
    g_auto(Refusal) refusal = {0};
    g_auto(RequestTarget) target = {0};
    if (!target_parse(sent, &target, &refusal))
        return;
    g_autofree char *formatted = target_format(&target);
    g_assert_null(strpbrk(formatted, " \r\n"));

    json_auto_t *filters = target_filters(&target, &refusal);
    json_auto_t *event =
        json_pack("{sssss{sss{ssss}}}", "Type", "container", "Action", "die", "Actor", "ID", "a1",
                  "Attributes", "name", "web", "image", "box:1");
    if (event_filters_check(filters, &refusal))
        event_filters_pass(filters, event);
}

static bool read_request(Connection *connection)
{
    g_auto(Refusal) refusal = {0};
    g_auto(IncomingRequest) request = {connection};
    if (!request_read_head(&request, &refusal))
        return false;
    check_is_one_line(request.method);
    check_is_one_line(request.target);
    EACH (const char, line, request.headers)
        check_is_one_line(line);
    check_target(request.target);
    return request_read_body(&request, &refusal);
}

void fuzz(GBytes *input, G_GNUC_UNUSED Diagnostics *diagnostics)
{
    g_auto(Connection) connection = connection_open(NULL, -1, 0);
    g_string_append_len(connection.input, g_bytes_get_data(input, NULL) ?: "",
                        (gssize)g_bytes_get_size(input));
    while (read_request(&connection))
        continue;
}
