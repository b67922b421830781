#include "cli/verbs.h"
#include "project/project.h"
#include "project/survey.h"

enum { NOTE_COLUMN = 32 };

static void print_row(const Console *console, Style style, char sign, const char *what,
                      const char *note)
{
    console_pad(console, console_print(console, style, "%c %s", sign, what), NOTE_COLUMN);
    console_print(console, STYLE_PLAIN, "%s", note);
    console_end_line(console);
}

static void print_text(const Console *console, const Survey *survey, const char *written)
{
    JSON_EACH_MEMBER (name, files, survey->stacks) {
        g_autofree char *listed = json_join(files, ", ");
        print_row(console, STYLE_GREEN, '+', name, listed);
    }
    json_auto_t *paths = json_sorted_keys(survey->passed_over);
    JSON_EACH (item, paths) {
        const char *path = json_string_value(item);
        g_autofree char *note = g_strconcat(
            "passed over: ", json_text(json_object_get(survey->passed_over, path), ""), NULL);
        print_row(console, STYLE_DIM, ' ', path, note);
    }
    if (!written)
        return;
    console_end_line(console);
    console_print(console, STYLE_BOLD, "Wrote %s.", written);
    console_print(console, STYLE_PLAIN,
                  " A stack that runs already must be listed under the name that it has there.");
    console_end_line(console);
}

ExitStatus verb_init(const Invocation *invocation)
{
    const char *directory = *invocation->operands ?: "";
    g_autofree char *path = g_build_filename(directory, PROJECT_FILE, NULL);
    g_autofree char *name =
        g_strdup(invocation->options->project_name) ?: survey_name_after(directory);
    g_auto(Survey) survey = {0};
    g_autoptr(GError) error = NULL;
    bool surveyed = survey_directory(directory, &survey, &error);
    if (surveyed && json_is_blank(survey.stacks))
        fail(&error, ERROR_NOT_FOUND, "there is no stack file under %s",
             *directory ? directory : "this directory");
    else if (surveyed)
        project_create(path, name, survey.stacks, &error);

    g_autoptr(Diagnostics) problems = diagnostics_new();
    if (error)
        diagnose_failure(problems, NOWHERE, error);
    if (invocation->options->json) {
        json_auto_t *report =
            json_pack("{sisOsOso}", "format", 1, "stacks", survey.stacks, "passed_over",
                      survey.passed_over, "problems", diagnostics_to_json(problems, cli_remedies));
        console_print_json(&invocation->out, report);
    } else if (!error || json_is_blank(survey.stacks)) {
        print_text(&invocation->out, &survey, error ? NULL : path);
        fflush(stdout);
    }
    console_print_diagnostics(&invocation->err, problems, 0);
    return error ? EXIT_FAILED : EXIT_DONE;
}
