/* Putting a node's certificate files in place over SSH. */
#include "swarm/cluster/certs.h"

#include "base/each.h"
#include "base/file.h"
#include "base/text.h"

#define FILES WORDS("ca.pem", "key.pem", "cert.pem")

/* $1 is the directory. Fails if it could not be written, and else prints its files' digests. */
#define INSPECT_SCRIPT                                                                             \
    "d=$1; while [ ! -e \"$d\" ]; do d=$(dirname \"$d\"); done; "                                  \
    "[ -d \"$d\" ] && [ -w \"$d\" ] || { echo \"cannot write in $d\" >&2; exit 1; }; "             \
    "[ -d \"$1\" ] || exit 0; cd \"$1\" && for f in ca.pem key.pem cert.pem; do "                  \
    "[ ! -e $f ] || sha256sum $f || exit; done"

/* $2 is the file and $3 its digest, so that one that was cut short replaces nothing. */
#define WRITE_SCRIPT                                                                               \
    "umask 077 && mkdir -p \"$1\" && cd \"$1\" && rm -f \"$2.new\" && cat >\"$2.new\" && "         \
    "echo \"$3  $2.new\" | sha256sum -c >&2 && mv -f \"$2.new\" \"$2\""

typedef struct {
    const ClusterFile *file;
    const MachineAccess *access;
    const char *name;
    const json_t *node;
    SshBridge *ssh;
    char *digests; /* of the files that are there */
    bool changed;
    GError *error;
} Delivery;

static void delivery_free(void *data)
{
    Delivery *delivery = data;
    ssh_bridge_free(delivery->ssh);
    g_free(delivery->digests);
    g_clear_error(&delivery->error);
    g_free(delivery);
}

static const char *destination(const ClusterFile *file)
{
    return json_text_or(file->model, "certificates.install_to", "/etc/docker/tls");
}

static char *run_script(Delivery *delivery, const char *script, const char *name,
                        const char *digest, const char *input)
{
    if (cancel_requested(delivery->access->cancel)) {
        fail(&delivery->error, ERROR_CANCELLED, "interrupted");
        return NULL;
    }
    const char *const argv[] = {
        "sudo", "-n", "sh", "-c", script, "sh", destination(delivery->file), name, digest, NULL};
    size_t start = json_flag(delivery->file->model, "certificates.sudo") ? 0 : 2;
    return ssh_bridge_run(delivery->ssh, &(Command){argv + start, input, delivery->access->timeout},
                          &delivery->error);
}

static void inspect(void *item, G_GNUC_UNUSED void *data)
{
    Delivery *delivery = item;
    const SshOptions options = machine_ssh_options(delivery->node);
    delivery->ssh = ssh_bridge_new(json_text(delivery->node, "host"), &options, &delivery->error);
    if (delivery->ssh)
        delivery->digests = run_script(delivery, INSPECT_SCRIPT, NULL, NULL, NULL);
}

static void deliver(void *item, G_GNUC_UNUSED void *data)
{
    Delivery *delivery = item;
    g_autofree char *directory = certs_node_directory(delivery->file, delivery->name);
    for (const char *const *name = FILES; *name && !delivery->error; name++) {
        g_autofree char *path = g_build_filename(directory, *name, NULL);
        g_autoptr(GBytes) bytes = file_read(path, MIB, &delivery->error);
        if (!bytes)
            return;
        g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
        g_autofree char *line = g_strconcat(digest, "  ", *name, NULL);
        if (strstr(delivery->digests, line))
            continue;
        g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
        g_free(run_script(delivery, WRITE_SCRIPT, *name, digest, text));
        delivery->changed = true;
    }
}

static bool run_all(const GPtrArray *deliveries, GFunc work, Diagnostics *problems)
{
    threads_finish(batch_start(deliveries, work, NULL));
    EACH (const Delivery, delivery, deliveries)
        if (delivery->error)
            diagnose_as(problems, SEVERITY_ERROR, error_diagnosis(delivery->error),
                        cluster_file_position(delivery->file, delivery->node, "host"),
                        delivery->name, "cannot install its certificate: %s",
                        delivery->error->message);
    return !problems->errors;
}

bool certs_install(const ClusterFile *file, const MachineAccess *access, json_t *report,
                   Diagnostics *problems)
{
    g_autoptr(GPtrArray) deliveries = g_ptr_array_new_with_free_func(delivery_free);
    JSON_EACH_MEMBER (name, node, json_at(file->model, "nodes")) {
        if (json_text_is(node, "role", "absent"))
            continue;
        const Delivery delivery = {file, access, name, node};
        if (g_str_has_prefix(json_text(node, "host"), "ssh://"))
            g_ptr_array_add(deliveries, g_memdup2(&delivery, sizeof delivery));
        else
            diagnose_as(problems, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_INCOMPLETE),
                        cluster_file_position(file, node, "host"), name,
                        "its host is not ssh://, so copy its files to %s yourself",
                        destination(file));
    }
    if (!run_all(deliveries, inspect, problems))
        return false;
    bool done = run_all(deliveries, deliver, problems);
    EACH (const Delivery, delivery, deliveries)
        if (!delivery->error)
            json_array_append_new(report, json_pack("{ssss}", "name", delivery->name, "action",
                                                    delivery->changed ? "installed" : "current"));
    return done;
}

json_t *certs_daemon_settings(const ClusterFile *file)
{
    const char *directory = destination(file);
    return json_pack("{s[ss]sbss+ss+ss+}", "hosts", "unix:///var/run/docker.sock",
                     "tcp://0.0.0.0:2376", "tlsverify", true, "tlscacert", directory, "/ca.pem",
                     "tlscert", directory, "/cert.pem", "tlskey", directory, "/key.pem");
}
