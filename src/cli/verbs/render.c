#include "base/each.h"
#include "cli/verbs.h"
#include "directory/destination.h"
#include "template/vars.h"

static const struct {
    const char *name, *done;
    char sign;
    Style style;
} actions[] = {
    [FILE_CREATE] = {"create", "created", '+', STYLE_GREEN},
    [FILE_UPDATE] = {"update", "updated", '~', STYLE_YELLOW},
    [FILE_REMOVE] = {"remove", "removed", '-', STYLE_RED},
};

static Directory *read_source(const Invocation *invocation, Diagnostics *diagnostics)
{
    const Options *options = invocation->options;
    json_auto_t *vars = vars_load(options->var_files, options->vars, diagnostics);
    if (diagnostics->errors)
        return NULL;
    g_autoptr(Renderer) renderer =
        renderer_new(&(TemplateOptions){vars, .cancel = invocation->cancel}, diagnostics);
    const DirectoryInput input = {invocation->operands[0], NOWHERE, renderer, options->copied,
                                  invocation->cancel};
    return renderer ? directory_read(&input, diagnostics) : NULL;
}

static void print_text(const Console *console, const GPtrArray *changes, bool done)
{
    unsigned counts[G_N_ELEMENTS(actions)] = {0};
    EACH (const FileChange, change, changes) {
        console_print(console, actions[change->action].style, "%c %s", actions[change->action].sign,
                      change->path);
        console_end_line(console);
        counts[change->action]++;
    }
    if (!changes->len) {
        fputs("No changes.\n", console->file);
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
        fprintf(console->file, "%s%u %s%s", i ? ", " : "\n", counts[i], done ? "" : "to ",
                done ? actions[i].done : actions[i].name);
    fputs(".\n", console->file);
}

static void print_json(const Console *console, const Directory *directory, const GPtrArray *changes,
                       const Diagnostics *diagnostics)
{
    g_autofree char *digest = directory ? directory_digest(directory) : NULL;
    json_auto_t *report =
        json_pack("{siss*s[]s[]}", "format", 1, "digest", digest, "changes", "problems");
    EACH (const FileChange, change, changes)
        json_array_append_new(
            json_at(report, "changes"),
            json_pack("{ssss}", "path", change->path, "action", actions[change->action].name));
    json_put(report, "problems", diagnostics_to_json(diagnostics, cli_remedies));
    JSON_EACH (problem, json_at(report, "problems"))
        json_object_del(problem, "name");
    console_print_json(console, report);
}

ExitStatus verb_render(const Invocation *invocation)
{
    bool check = invocation->options->check;
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Directory) directory = read_source(invocation, diagnostics);
    g_autoptr(Destination) destination =
        directory
            ? destination_diff(directory, invocation->operands[1], invocation->cancel, diagnostics)
            : NULL;
    g_autoptr(GError) error = NULL;
    if (destination && !check && !destination_write(destination, &error))
        diagnose_failure(diagnostics, NOWHERE, error);

    const GPtrArray *changes = diagnostics->errors ? NULL : destination_changes(destination);
    console_print_diagnostics(&invocation->err, diagnostics, 0);
    if (invocation->options->json)
        print_json(&invocation->out, directory, changes, diagnostics);
    else if (changes)
        print_text(&invocation->out, changes, !check);
    return !changes ? EXIT_FAILED : check && changes->len ? EXIT_CHANGES : EXIT_DONE;
}
