/* The parts of berth serve that need no container. */
#include "support.h"

#include "serve/api/log_framer.h"
#include "serve/events/filter.h"
#include "serve/events/log.h"
#include "serve/ingress/balancer.h"
#include "serve/loop/socket.h"

#include <unistd.h>

static void count_notice(G_GNUC_UNUSED Severity severity, G_GNUC_UNUSED const char *message,
                         void *count)
{
    ++*(int *)count;
}

/* The kernel chooses the number. The IPv4 and IPv6 addresses have it at the same place. */
static json_t *ports_held_by(int fd)
{
    struct sockaddr_in6 address = {0};
    socklen_t size = sizeof address;
    g_assert_cmpint(getsockname(fd, (struct sockaddr *)&address, &size), ==, 0);
    return parse_json("[{'PublishMode':'ingress','Protocol':'tcp','TargetPort':80,"
                      "'PublishedPort':%d}]",
                      ntohs(address.sin6_port));
}

static void a_taken_port_is_excused_only_while_a_service_waits_for_it(void)
{
    int warnings = 0, other_program = socket_publish(SOCK_STREAM, 0, NULL);
    json_auto_t *ports = ports_held_by(other_program);
    const json_t *port = json_array_get(ports, 0);
    Loop *loop = loop_new(count_notice, &warnings);
    Balancer *balancer = balancer_new(loop, 1024);
    g_assert_false(balancer_can_publish(balancer, port, NULL));

    balancer_publish(balancer, "web", ports);
    g_assert_true(balancer_can_publish(balancer, port, NULL));
    json_auto_t *changed = json_deep_copy(ports);
    json_put(json_array_get(changed, 0), "TargetPort", json_integer(81));
    balancer_publish(balancer, "web", changed);
    g_assert_cmpint(warnings, ==, 1);

    balancer_publish(balancer, "web", NULL);
    g_assert_false(balancer_can_publish(balancer, port, NULL));
    balancer_publish(balancer, "web", ports);
    g_assert_cmpint(warnings, ==, 2);

    balancer_free(balancer);
    loop_free(loop);
    close(other_program);
}

/* "1one\n|2two\n" stands for two frames: of stdout, and of stderr. Other text is left as it is. */
static GString *bytes_of(const char *text, bool framed)
{
    GString *bytes = g_string_new(framed ? NULL : text);
    g_auto(GStrv) frames = g_strsplit(framed ? text : "", "|", -1);
    for (char **frame = frames; *frame; frame++) {
        const char header[8] = {(char)(**frame - '0'), [7] = (char)strlen(*frame + 1)};
        g_string_append(g_string_append_len(bytes, header, sizeof header), *frame + 1);
    }
    return bytes;
}

typedef struct {
    bool framed;
    const char *sent;
    LogFrameStyle style;
    const char *details;
    int64_t to_skip, count;
    const char *expected;
} LogCase;

static void check_frames(const LogCase *row, size_t step)
{
    g_autoptr(GString) sent = bytes_of(row->sent, row->framed);
    g_autoptr(GString) expected = bytes_of(row->expected, !row->style.raw);
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(LogFramer) framer = log_framer_new(row->style, row->details, row->to_skip);
    for (size_t done = 0; done < sent->len; done += step)
        log_framer_add(framer, sent->str + done, MIN(step, sent->len - done), out);
    g_assert_cmpint(log_framer_end(framer, out), ==, row->count);
    g_assert_true(g_string_equal(out, expected));
}

static void a_log_comes_out_in_whole_lines_however_it_is_cut(void)
{
    static const LogCase cases[] = {
        {true, "1a|2x\n|1b\n|1end", {0}, "", 0, 3, "2x\n|1ab\n|1end"},
        {true, "1a\n|1b|1c\n|2d\n", {0}, "task ", 1, 3, "1task bc\n|2task d\n"},
        {false, "a\nb", {0}, "", 0, 2, "1a\n|1b"},
        {false, "a\nb\n", {.raw = true}, "", -5, 2, "a\nb\n"},
        {true, "1a\n|2b\n", {.raw = true}, "", 0, 2, "a\nb\n"},
        {true,
         "12026-01-02T03:04:05+01:00 a|12026-01-02T03:04:06+01:00 b\n",
         {.timestamps = true},
         "task ",
         0,
         1,
         "12026-01-02T02:04:05.000000000Z task ab\n"},
        {false,
         "2026-01-02T03:04:05.25Z a b\n",
         {.raw = true, .timestamps = true},
         "",
         0,
         1,
         "2026-01-02T03:04:05.250000000Z a b\n"},
    };
    ROWS (row, cases) {
        check_frames(row, 1);
        check_frames(row, KIB);
    }
}

static void a_reader_of_events_that_falls_behind_loses_its_place(void)
{
    g_autoptr(EventLog) log = event_log_new();
    json_auto_t *first = parse_json("{'n':0}");
    event_log_add(log, first);
    uint64_t slow = 0, late = 0;
    json_auto_t *read = event_log_read(log, &slow, 0);
    g_assert_cmpuint(json_array_size(read), ==, 1);
    g_assert_true(event_log_has(log, first));

    for (int number = 1; number <= EVENTS_KEPT + 1; number++) {
        json_auto_t *event = parse_json("{'n':%d}", number);
        event_log_add(log, event);
    }
    g_assert_null(event_log_read(log, &slow, 0));
    g_assert_false(event_log_has(log, first));
    json_auto_t *kept = event_log_read(log, &late, 0);
    g_assert_cmpuint(json_array_size(kept), ==, EVENTS_KEPT);
    g_assert_cmpint(json_int(json_array_get(kept, 0), "n"), ==, 2);
}

static void events_are_filtered_by_dockers_rules(void)
{
    static const struct {
        const char *filters;
        bool passes;
    } cases[] = {
        {"{'type':['service','container'],'scope':['local']}", true},
        {"{'type':['container'],'scope':['swarm']}", false},
        {"{'event':['health_status']}", true},
        {"{'event':['health']}", false},
        {"{'container':['a1']}", true},
        {"{'container':['web']}", true},
        {"{'service':['web']}", false},
        {"{'label':['tier','name=web']}", true},
        {"{'label':['tier','name=db']}", false},
        {"{'image':['box']}", true},
        {"{'image':['box:1']}", true},
        {"{'image':['box:2','bo']}", false},
    };
    json_auto_t *event = parse_json(
        "{'Type':'container','Action':'health_status: "
        "healthy','scope':'local','Actor':{'ID':'a1b2',"
        "'Attributes':{'name':'web','tier':'front','image':'docker.io/library/box:1'}}}");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        json_auto_t *filters = parse_json("%s", cases[i].filters);
        g_test_message("%s", cases[i].filters);
        g_assert_true(event_filters_check(filters, NULL));
        g_assert_true(event_filters_pass(filters, event) == cases[i].passes);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_taken_port_is_excused_only_while_a_service_waits_for_it);
    ADD_TEST(a_log_comes_out_in_whole_lines_however_it_is_cut);
    ADD_TEST(a_reader_of_events_that_falls_behind_loses_its_place);
    ADD_TEST(events_are_filtered_by_dockers_rules);
    return g_test_run();
}
