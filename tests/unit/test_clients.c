/* What the clients of engines and registries work out without a connection. */
#include "support.h"

#include "docker/config_filter.h"
#include "docker/headers.h"
#include "docker/log_sorter.h"
#include "http/proxy.h"
#include "image/challenge.h"
#include "image/registry_host.h"

static char *proxy_for(const char *url, const char *variables)
{
    g_auto(GStrv) environment = g_strsplit(variables, ";", -1);
    g_auto(Proxy) proxy = {0};
    g_autoptr(GError) error = NULL;
    return g_strdup(proxy_choose(url, environment, &proxy, &error) ? proxy.url : error->message);
}

static void the_variables_choose_a_proxy_as_in_go(void)
{
    static const struct {
        const char *url, *variables, *proxy;
    } rows[] = {
        {"http://a", "HTTP_PROXY=up;http_proxy=low;HTTPS_PROXY=s", "http://up:80"},
        {"http://a", "HTTP_PROXY=;http_proxy=low:3128", "http://low:3128"},
        {"https://a", "https_proxy=https://s/;HTTP_PROXY=p", "https://s:443"},
        {"https://a", "HTTP_PROXY=p;ALL_PROXY=p;all_proxy=p", NULL},
        {"http://a", "HTTP_PROXY=socks5://[fd00::1]", "socks5h://[fd00::1]:1080"},
        {"http://a", "HTTP_PROXY=me:p@ss%2F@p:1", "http://me:p%40ss%2F@p:1"},
        {"http://a", "HTTP_PROXY=p;NO_PROXY=b;no_proxy=a", "http://p:80"},
        {"http://a", "HTTP_PROXY=p;NO_PROXY=;no_proxy=a", NULL},
        {"http://localhost:1", "HTTP_PROXY=p", NULL},
        {"http://127.9.9.9", "HTTP_PROXY=p", NULL},
        {"http://[::1]:1", "HTTP_PROXY=p", NULL},
        {"http://a", "HTTP_PROXY=ftp://me:secret@p",
         "HTTP_PROXY is not a proxy's address: write HOST:PORT, after http://, https:// or "
         "socks5://"},
    };
    ROWS (row, rows)
        assert_text(proxy_for(row->url, row->variables), row->proxy);
}

static void no_proxy_takes_domains_ports_and_ranges(void)
{
    static const struct {
        const char *entries, *direct, *proxied;
    } rows[] = {
        {"x.test", "x.test A.b.X.test:1", "ax.test test"},
        {".x.test", "a.x.test", "x.test"},
        {"*.X.test", "a.x.test", "x.test"},
        {"x.test:443, y.test:5000 ", "x.test a.y.test:5000", "x.test:5000 y.test"},
        {"10.0.0.1:2376,10.0.0.2", "10.0.0.1:2376 10.0.0.2:1", "10.0.0.1 10.0.0.20"},
        {"10.16.0.9/12", "10.31.255.1 [::ffff:10.16.0.1]", "10.32.0.1 a10.16.0.1"},
        {"fd00::/8,[2001:db8::1]:1,2001:DB8::2", "[fd12::1] [2001:db8:0::1]:1 [2001:db8::2]",
         "[fe00::1] [2001:db8::1]"},
        {"::/0", "[fd00::1]", "10.0.0.1"},
        {"a,*", "b 10.0.0.1", ""},
        {",:443,[,[]:,10.0.0.0/33,.1,*x", "", "x 10.0.0.1"},
    };
    ROWS (row, rows)
        for (int direct = 0; direct < 2; direct++) {
            g_autofree char *variables = g_strconcat("HTTPS_PROXY=p;NO_PROXY=", row->entries, NULL);
            g_auto(GStrv) hosts = g_strsplit(direct ? row->direct : row->proxied, " ", -1);
            for (char **host = hosts; *host; host++) {
                g_autofree char *url = g_strconcat("https://", *host, NULL);
                g_test_message("%s with %s", url, row->entries);
                assert_text(proxy_for(url, variables), direct ? NULL : "http://p:80");
            }
        }
}

static void every_challenge_is_read(void)
{
    static const struct {
        const char *headers, *read;
    } rows[] = {
        {"Basic realm=\"a, Bearer b\", BEARER Realm = \"q\\\"\",service=http://s/?a=b",
         "basic{\"realm\":\"a, Bearer b\"} "
         "bearer{\"realm\":\"q\\\"\",\"service\":\"http://s/?a=b\"} "},
        {"Negotiate abc, NTLM,Basic", "negotiate{} ntlm{} basic{} "},
        {"Negotiate YQ==, Basic", "negotiate{\"yq\":\"=\"} basic{} "},
        {"Basic realm=\"open\\\nBearer", "basic{\"realm\":\"open\\\\\"} bearer{} "},
        {"realm=a\n\"\n=\n\xff a=\xff", ""},
    };
    ROWS (row, rows) {
        json_auto_t *challenges = challenges_parse(row->headers);
        GString *read = g_string_new(NULL);
        JSON_EACH (challenge, challenges) {
            g_autofree char *text = json_format(json_at(challenge, "parameters"), JSON_COMPACT);
            g_string_append_printf(read, "%s%s ", json_text(challenge, "scheme"), text);
        }
        assert_text(g_string_free(read, FALSE), row->read);
    }
}

static void the_users_headers_are_one_line_each(void)
{
    static const struct {
        const char *config, *variable, *headers;
    } rows[] = {
        {"{'A': 'b c', 'Empty': '', 'User-Agent': 'old'}", "", "A: b c|Empty;"},
        {"{'A': 'b'}", "C=d=e,\" F=g,\"\"h\"", "C: d=e|F: g,\"h"},
        {"{'A': 'b\\nC: d'}", "", NULL},
        {"{'A B': 'c'}", "", NULL},
        {"{'A': 1}", "", NULL},
        {"{}", "A=b,,C", NULL},
    };
    ROWS (row, rows) {
        json_auto_t *config = parse_json("{'HttpHeaders': %s}", row->config);
        g_auto(GStrv) environment =
            g_environ_setenv(NULL, "DOCKER_CUSTOM_HEADERS", row->variable, TRUE);
        g_auto(GStrv) headers =
            headers_from_settings(&(DockerSettings){environment, (char *)"dir", config}, NULL);
        assert_text(headers ? g_strjoinv("|", headers) : NULL, row->headers);
    }
}

static bool is_mine(const json_t *config, G_GNUC_UNUSED const void *data)
{
    return json_text_is(config, "Spec.Name", "mine");
}

static void unwanted_content_is_dropped_wherever_the_chunks_end(void)
{
#define LIST(content)                                                                              \
    "[{\"Spec\":{\"Data\": \"" content "\",\"Labels\":{\"Data\":\"}]\\\"\\\\\"},\"Name\":\"a\"}}," \
    "{\"Spec\":{\"Name\":\"mine\",\"Data\":\"bWluZQ==\"}}, "                                       \
    "{\"Spec\":{\"Name\":\"Data\",\"B\":\"c\"}},"                                                  \
    "{\"Spec\":{\"Name\":\"b\",\"Data\":\"" content "\"}}]]\""
    static const char list[] = LIST("b3RoZXI=");
    ConfigFilter filter = {is_mine};
    for (size_t step = 1; step < sizeof list; step++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (size_t at = 0; at < strlen(list); at += step)
            config_filter_append(text, list + at, MIN(step, strlen(list) - at), &filter);
        g_assert_cmpstr(text->str, ==, LIST(""));
    }
}

enum { LINES = 3000, TIMES = 100 };

/* Each line's text is its place in the input. */
static bool check_order(const LogLine *line, void *data)
{
    GPtrArray *seen = data;
    char *key = g_strconcat(line->time, line->text, NULL);
    g_assert_cmpstr(seen->len ? seen->pdata[seen->len - 1] : "", <, key);
    g_assert_cmpstr(line->task, ==, "");
    g_ptr_array_add(seen, key);
    return true;
}

static void logs_are_sorted_stably_in_any_memory(void)
{
    static const size_t memories[] = {100, 5000, MIB};
    ROWS (memory, memories) {
        g_autoptr(LogSorter) sorter = log_sorter_new(*memory);
        for (int i = 0; i < LINES; i++) {
            g_autofree char *time = g_strdup_printf("%03d", i * 37 % TIMES);
            g_autofree char *text = g_strdup_printf("%05d", i);
            g_assert_true(log_sorter_add(sorter, &(LogLine){time, "", text}, NULL));
        }
        g_autoptr(GPtrArray) seen = g_ptr_array_new_with_free_func(g_free);
        g_assert_true(log_sorter_drain(sorter, check_order, seen, NULL));
        g_assert_cmpuint(seen->len, ==, LINES);
    }
}

static void a_registrys_name_tells_where_it_holds(void)
{
    static const struct {
        const char *registry;
        HostScope scope;
    } rows[] = {
        {"localhost", HOST_LOOPBACK},       {"LOCALHOST:5000", HOST_LOOPBACK},
        {"hub.localhost", HOST_LOOPBACK},   {"127.1.2.3:5000", HOST_LOOPBACK},
        {"[::1]:5000", HOST_LOOPBACK},      {"0.0.0.0:5000", HOST_LOOPBACK},
        {"registry:5000", HOST_PRIVATE},    {"images.internal", HOST_PRIVATE},
        {"172.31.0.1:5000", HOST_PRIVATE},  {"[fd00::1]:5000", HOST_PRIVATE},
        {"172.32.0.1:5000", HOST_PUBLIC},   {"[2001:db8::1]", HOST_PUBLIC},
        {"local.example.com", HOST_PUBLIC}, {"example.milan", HOST_PUBLIC},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        g_assert_cmpint(registry_host_scope(rows[i].registry), ==, rows[i].scope);
}

static void an_engines_mirrors_are_those_of_docker_hub(void)
{
    json_auto_t *config = json_pack("{s[s]}", "Mirrors", "https://mirror.example.com/");
    g_assert_true(registry_may_have_mirror(config, "docker.io"));
    g_assert_false(registry_may_have_mirror(config, "example.com"));
    g_assert_true(registry_may_have_mirror(NULL, "example.com"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_registrys_name_tells_where_it_holds);
    ADD_TEST(an_engines_mirrors_are_those_of_docker_hub);
    ADD_TEST(the_variables_choose_a_proxy_as_in_go);
    ADD_TEST(no_proxy_takes_domains_ports_and_ranges);
    ADD_TEST(every_challenge_is_read);
    ADD_TEST(the_users_headers_are_one_line_each);
    ADD_TEST(unwanted_content_is_dropped_wherever_the_chunks_end);
    ADD_TEST(logs_are_sorted_stably_in_any_memory);
    return g_test_run();
}
