#include "base/words.h"
#include "cli/verbs.h"

#include <errno.h>
#include <signal.h>

typedef struct {
    const char *name;
    ExitStatus (*run)(const Invocation *invocation);
    OptionGroups groups;
    const char *operand, *summary, *example;
} Verb;

#define ON_STACK (OPTIONS_ENGINE | OPTIONS_JSON)
#define PLANNING (ON_STACK | OPTIONS_FILES | OPTIONS_PLANNING | OPTIONS_REVIEW | OPTIONS_ONLY)
#define WRITING (ON_STACK | OPTIONS_WRITING | OPTIONS_DETACH)

/* clang-format off */
static const Verb verbs[] = {
    {"config", verb_config, OPTIONS_FILES | OPTIONS_JSON, "[STACK]",
     "Print the stack's files merged, with variables put in", "-c stack.yml -c production.yml"},
    {"plan", verb_plan, PLANNING | OPTIONS_PLAN, "[STACK]",
     "Show what apply would change, and which tasks would restart", "-c stack.yml shop"},
    {"apply", verb_apply, PLANNING | OPTIONS_WRITING | OPTIONS_DETACH | OPTIONS_APPLY, "[STACK]",
     "Make the swarm match the stack's files, and wait until it does", "-c stack.yml --prune --yes shop"},
    {"status", verb_status, ON_STACK, "STACK",
     "Show a stack's services, their tasks, and the nodes", "shop"},
    {"logs", verb_logs, OPTIONS_ENGINE | OPTIONS_ONLY | OPTIONS_LOGS, "STACK",
     "Print what a stack's tasks have logged", "-f --only web shop"},
    {"history", verb_history, ON_STACK, "STACK",
     "List a stack's revisions", "shop"},
    {"rollback", verb_rollback, WRITING | OPTIONS_REVIEW | OPTIONS_ROLLBACK, "STACK",
     "Take a whole stack back to how it was", "--to 3 shop"},
    {"restart", verb_restart, WRITING | OPTIONS_REVIEW | OPTIONS_ONLY, "STACK",
     "Replace a stack's running tasks, by each service's update policy", "--only web shop"},
    {"reauth", verb_reauth, WRITING | OPTIONS_ONLY, "STACK",
     "Store your present registry credentials with a stack's services", "--yes shop"},
    {"export", verb_export, ON_STACK, "STACK",
     "Print a running stack as a stack file", "shop > stack.yml"},
    {"snapshot", verb_snapshot, OPTIONS_ENGINE | OPTIONS_SNAPSHOT, "",
     "Print the cluster as JSON, for plans without access to it", "> cluster.json"},
    {"unlock", verb_unlock, OPTIONS_ENGINE, "STACK",
     "Free a stack's lock, and so stop whoever holds it", "shop"},
    {"destroy", verb_destroy, ON_STACK | OPTIONS_WRITING, "STACK",
     "Remove a stack's services, networks, configs and secrets; volumes stay", "--yes shop"},
    {"render", verb_render, OPTIONS_RENDERING | OPTIONS_JSON, "SOURCE DESTINATION",
     "Render a directory of templates, and write only what differs", "--var port=8080 src out"},
    {"cluster plan", verb_cluster_plan, OPTIONS_CLUSTER | OPTIONS_CLUSTER_PLAN, "",
     "Show what cluster apply would change", "-f cluster.yml"},
    {"cluster apply", verb_cluster_apply, OPTIONS_CLUSTER | OPTIONS_CLUSTER_APPLY, "",
     "Found a swarm, and make its nodes match the cluster file", "-f cluster.yml --yes"},
    {"cluster token", verb_cluster_token, OPTIONS_CLUSTER | OPTIONS_TOKEN, "worker|manager|unlock",
     "Print a join token and its command, or the unlock key", "-f cluster.yml worker"},
    {"cluster certs", verb_cluster_certs, OPTIONS_CLUSTER | OPTIONS_CERTS, "",
     "Make and renew the TLS certificates of the engines", "-f cluster.yml --install"},
    {"provider install", verb_provider_install, OPTIONS_PROVIDER, "",
     "Install berth as providers for OpenTofu and Terraform", "--dir terraform.d/plugins"},
};
/* clang-format on */

/* The one global, since a signal handler has no other way to reach it. */
static Cancel interruption;

static void on_signal(int number)
{
    if (number != SIGPIPE)
        cancel_request(&interruption);
}

/* The first interrupt lets writes in flight finish; a second one ends the program. */
static void handle_signals(void)
{
    const struct sigaction once = {.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);
    /* A closed pipe must not end an apply halfway. Unlike SIG_IGN, a handler is not inherited. */
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
}

static void print_overview(const Console *console)
{
    fputs("berth deploys container services to clusters of mixed CPU architectures.\n\n"
          "Usage: berth VERB [OPTION]... [STACK]\n\n",
          console->file);
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        fprintf(console->file, "  %-17s %s\n", verbs[i].name, verbs[i].summary);
    fputs("\nSee \"berth VERB --help\" for its options, and \"berth --version\".\n", console->file);
}

static void print_help(const Console *console, const Verb *verb)
{
    fprintf(console->file, "%s.\n\nUsage:   berth %s [OPTION]... %s\nExample: berth %s %s\n\n",
            verb->summary, verb->name, verb->operand, verb->name, verb->example);
    options_print_help(console, verb->groups | OPTIONS_COMMON);
}

static const Verb *find_verb(const char *name, GError **error)
{
    static const struct {
        const char *docker, *berth;
    } habits[] = {{"deploy", "apply"},
                  {"up", "apply"},
                  {"diff", "plan"},
                  {"rm", "destroy"},
                  {"down", "destroy"}};

    Guess guess = {.written = name};
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
        if (g_str_equal(verbs[i].name, name))
            return &verbs[i];
        guess_consider(&guess, verbs[i].name);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(habits); i++)
        if (g_str_equal(habits[i].docker, name))
            guess.best = habits[i].berth;
    g_autofree char *hint = guess_hint(&guess);
    fail(error, ERROR_INVALID, "unknown verb \"%s\"%s", name, *hint ? hint : "; see berth --help");
    return NULL;
}

static ExitStatus run_verb(const Verb *verb, Options *options, char ***arguments, GError **error)
{
    if (!options_parse(options, verb->groups | OPTIONS_COMMON, false, arguments, error))
        return EXIT_FAILED;
    const char *colour = g_strcmp0(options->color, "auto") == 0 ? NULL : options->color;
    char **operands = *arguments + 1;
    operands += g_strcmp0(*operands, "--") == 0;
    const Invocation invocation = {
        options,       *operands, console_open(stdout, colour), console_open(stderr, colour),
        &interruption, operands};
    if (options->help) {
        print_help(&invocation.out, verb);
        return EXIT_DONE;
    }
    guint count = verb->groups & OPTIONS_RENDERING ? 2 : *verb->operand != '\0';
    if (g_strv_contains((const char *const *)operands, "") ||
        (g_strv_length(operands) != count && (*operands || *verb->operand != '['))) {
        static const char *const counted[] = {"no operand", "one operand", "two directories"};
        fail(error, ERROR_INVALID, "%s takes %s: berth %s [OPTION]... %s", verb->name,
             strstr(verb->operand, "STACK") ? "one stack's name" : counted[count], verb->name,
             verb->operand);
        return EXIT_FAILED;
    }
    return verb->run(&invocation);
}

/* Makes one word of "cluster" or "provider" and the next. Alone, it stands for no verb at all. */
static void join_sub_verb(char **arguments, Options *options)
{
    if (!*arguments || !g_strv_contains(WORDS("cluster", "provider"), *arguments))
        return;
    char *group = arguments[0], *word = arguments[1];
    bool asks_help = word && g_strv_contains(WORDS("--help", "-h"), word) && !arguments[2];
    options->help |= asks_help;
    arguments[0] = word && !asks_help ? g_strconcat(group, " ", word, NULL) : NULL;
    for (char **rest = arguments + 1; *rest; rest++)
        rest[0] = rest[1];
    g_free(group);
    g_free(word);
}

static ExitStatus run(char **argv, GError **error)
{
    if (runs_as_provider(argv[0]))
        return serve_provider(argv[0], &interruption, error);
    if (g_strcmp0(argv[1], "--version") == 0 || g_strcmp0(argv[1], "version") == 0) {
        puts("berth " BERTH_VERSION);
        return EXIT_DONE;
    }

    /* As with Docker, the engine's options may also stand before the verb. */
    g_auto(Options) options = {0};
    g_auto(GStrv) leading = g_strdupv(argv);
    if (!options_parse(&options, OPTIONS_COMMON | OPTIONS_ENGINE, true, &leading, error))
        return EXIT_FAILED;
    bool asks_help = g_strcmp0(leading[1], "help") == 0;
    options.help |= asks_help;

    g_auto(GStrv) arguments = g_strdupv(leading + 1 + asks_help);
    join_sub_verb(arguments, &options);
    if (!*arguments) {
        const Console console = console_open(options.help ? stdout : stderr, NULL);
        print_overview(&console);
        return options.help ? EXIT_DONE : EXIT_FAILED;
    }
    const Verb *verb = find_verb(*arguments, error);
    return verb ? run_verb(verb, &options, &arguments, error) : EXIT_FAILED;
}

int main(int argc, char **argv)
{
    if (argc < 1)
        return EXIT_FAILED;
    setvbuf(stderr, NULL, _IOLBF, 0);
    handle_signals();

    g_autoptr(GError) error = NULL;
    ExitStatus status = run(argv, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && !error && errno != EPIPE)
        fail(&error, ERROR_INVALID, "cannot write the output: %s", g_strerror(errno));
    if (!error)
        return (int)status;

    const Console console = console_open(stderr, NULL);
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    diagnose_failure(diagnostics, NOWHERE, error);
    console_print_diagnostics(&console, diagnostics, 0);
    return EXIT_FAILED;
}
