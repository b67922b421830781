#include "cli/verbs.h"

#include "serve/serve.h"

static void on_ready(const char *address, void *data)
{
    const Invocation *invocation = data;
    g_autofree char *quoted = g_shell_quote(address);
    console_print(&invocation->out, STYLE_PLAIN, "export DOCKER_HOST=%s", quoted);
    console_end_line(&invocation->out);
    fflush(invocation->out.file);
}

static void on_notice(Severity severity, const char *message, void *data)
{
    const Invocation *invocation = data;
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    diagnose(diagnostics, severity, NOWHERE, NULL, "%s", message);
    console_print_diagnostics(&invocation->err, diagnostics, 0);
}

ExitStatus verb_serve(const Invocation *invocation)
{
    const Options *options = invocation->options;
    g_autofree char *usual = g_build_filename(g_get_user_data_dir(), "berth", "serve", NULL);
    const ServeOptions serving = {
        .directory = options->data ?: usual,
        .listen = options->listen,
        .runtime = options->runtime,
        .cancel = invocation->cancel,
        .on_ready = on_ready,
        .on_notice = on_notice,
        .data = (void *)invocation,
    };
    g_autoptr(GError) error = NULL;
    if (serve_run(&serving, &error))
        return EXIT_DONE;
    g_autofree char *text = error_text(error, cli_remedies);
    on_notice(SEVERITY_ERROR, text, serving.data);
    return EXIT_FAILED;
}
