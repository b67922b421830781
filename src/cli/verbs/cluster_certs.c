#include "cli/cluster_command.h"

#include "swarm/cluster/certs.h"

enum { EXPIRY_COLUMN = 44 };

static void print_certificates(const Console *console, const json_t *certificates)
{
    JSON_EACH (item, certificates) {
        int column =
            console_print(console, json_text_is(item, "action", "kept") ? STYLE_DIM : STYLE_GREEN,
                          "%-10s", json_text(item, "action"));
        column += console_print(console, STYLE_PLAIN, "%-10s%s", json_text(item, "kind"),
                                json_text(item, "directory"));
        console_pad(console, column, EXPIRY_COLUMN);
        console_print(console, STYLE_DIM, "until %s%s%s", json_text(item, "expires"),
                      json_at(item, "reason") ? "; " : "", json_text(item, "reason"));
        console_end_line(console);
    }
}

static void print_installed(const Console *console, const json_t *result)
{
    JSON_EACH (node, json_at(result, "nodes")) {
        console_print(console, STYLE_PLAIN, "%-10snode      %s", json_text(node, "action"),
                      json_text(node, "name"));
        console_end_line(console);
    }
    if (!json_at(result, "daemon"))
        return;
    fputs("\nNo daemon was restarted. To use these files, each needs a restart, and this in\n"
          "/etc/docker/daemon.json (leave out \"hosts\" if its command line has -H):\n\n",
          console->file);
    console_print_json(console, json_at(result, "daemon"));
}

static void make_certificates(ClusterCommand *command, json_t *result, Diagnostics *found)
{
    g_autoptr(GError) error = NULL;
    if (!certs_ensure(command->file, json_at(result, "certificates"), &error))
        diagnose_failure(found, NOWHERE, error);
    else if (command->invocation->options->install &&
             certs_install(command->file, &command->access, json_at(result, "nodes"), found))
        json_put(result, "daemon", certs_daemon_settings(command->file));
}

ExitStatus verb_cluster_certs(const Invocation *invocation)
{
    g_auto(ClusterCommand) command = {0};
    g_autoptr(Diagnostics) found = diagnostics_new();
    json_auto_t *result = json_pack("{s[]s[]}", "certificates", "nodes");
    if (cluster_command_begin(&command, invocation))
        make_certificates(&command, result, found);
    if (!invocation->options->json) {
        print_certificates(&invocation->out, json_at(result, "certificates"));
        print_installed(&invocation->out, result);
    }
    bool succeeded = cluster_command_report(&command, found);
    if (invocation->options->json)
        cluster_command_print_json(&command, result);
    return succeeded ? EXIT_DONE : EXIT_FAILED;
}
