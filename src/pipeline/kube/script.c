#include "pipeline/kube/script_internal.h"

#include "base/each.h"
#include "pipeline/secrets.h"

/*
 * The script of GATE_SHELL. Its arguments: the step's number, the numbers that it waits for, the
 * statuses that it runs on, its kind, and the seconds between reads of the annotations. It blocks
 * on a named pipe (NUMBER.wakeup), which each step writes to when it ends, and which a timer writes
 * to for the annotations. Without mkfifo the pipe is a plain file, and it polls. Its variables
 * start with "_", so that they do not clash with the step's own.
 */
/* clang-format off */
static const char gate[] =
    "exec 2>&1\n"
    "_turns=" PATH_GATES " _news=" PATH_ANNOTATIONS "\n"
    "ended() {\n"
    "  read -r _told <$_news/" ANNOTATION_ENDED "\n"
    "  case \" $_told \" in *\" $1 \"*) ;; *) [ -e $_turns/$1 ] ;; esac\n"
    "}\n"
    "end() {\n"
    "  true >$_turns/$1\n"
    "  for _pipe in $_turns/*.wakeup; do [ -p $_pipe ] && echo 1<>$_pipe; done\n"
    "}\n"
    "[ -z \"$2\" ] || (\n"
    "  PATH=$PATH:/usr/bin:/bin\n"
    "  mkfifo -m 666 $_turns/$1.wakeup\n"
    "  exec 3<>$_turns/$1.wakeup\n"
    "  while sleep $5 || sleep 1; do echo; done >&3 &\n"
    "  for step in $2; do until ended $step; do read -r ring <&3 || sleep 1; done; done\n"
    "  kill $!\n"
    ") 2>/dev/null\n"
    "read -r _failed <$_news/" ANNOTATION_FAILED "\n"
    "for _mark in $_turns/*.failed; do\n"
    "  [ -e $_mark ] && read -r _name <$_mark || continue\n"
    "  case ,$_failed, in *,\"$_name\",*) ;; *) _failed=${_failed:+$_failed,}$_name ;; esac\n"
    "done\n"
    "[ -z \"$_failed\" ] ||\n"
    "  export DRONE_STAGE_STATUS=failure DRONE_BUILD_STATUS=failure DRONE_FAILED_STEPS=\"$_failed\"\n"
    "case $3 in *$DRONE_STAGE_STATUS*) _wanted=true ;; *) _wanted=false ;; esac\n"
    "if ! $_wanted || ended " ALL_STEPS " || ended $1; then\n"
    "  end $1; printf " GATE_SKIPPED " >/dev/termination-log; exit 0\n"
    "fi\n"
    "[ $4 != detached ] || end $1\n"
    "/bin/sh -c 'eval \"$" SCRIPT_VARIABLE "\"'\n"
    "_code=$?\n"
    "case $4:$_code in\n"
    "  *:0 | detached:*) ;;\n"
    "  *:" G_STRINGIFY(EXIT_CODE_SKIP_REST) ") end " ALL_STEPS " ;;\n"
    "  ignore:*) ;;\n"
    "  *) printf '%s\\n' \"$DRONE_STEP_NAME\" >$_turns/$1.failed || exit $_code\n"
    "     [ $4 != fast ] || end " ALL_STEPS " ;;\n"
    "esac\n"
    "end $1\n"
    "[ ! -e $_turns/$1 ] || printf " GATE_RAN " >/dev/termination-log\n"
    "exit $_code\n";

/* The password goes from the environment to git through a pipe, and only to the remote's host. */
static const char clone_script[] =
    "fetch() {\n"
    "  printf '+ git fetch origin %s\\n' \"$1\"\n"
    "  left=$PLUGIN_RETRIES\n"
    "  until git ${" SECRET_GIT_PASSWORD ":+-c \"credential.$DRONE_REMOTE_URL.helper=$helper\"} \\\n"
    "    fetch -q ${PLUGIN_DEPTH:+--depth=$PLUGIN_DEPTH} -- origin \"$1\"; do\n"
    "    [ $left -gt 0 ] || return 1\n"
    "    left=$((left - 1)); sleep 1\n"
    "  done\n"
    "}\n"
    "helper='!f() { printf \"username=%s\\npassword=%s\\n\" \"${" SECRET_GIT_USER ":-git}\" \"$" SECRET_GIT_PASSWORD "\"; }; f'\n"
    "[ -n \"$DRONE_REMOTE_URL\" ] || { echo 'there is nothing to clone; give --remote'; exit 1; }\n"
    "git -c init.defaultBranch=main init -q\n"
    "git remote add -- origin \"$DRONE_REMOTE_URL\"\n"
    "branch=$DRONE_BRANCH\n"
    "if [ -n \"$DRONE_PULL_REQUEST\" ] && [ -n \"$branch\" ]; then\n"
    "  fetch \"+refs/heads/$branch:\"\n"
    "  git checkout -q -B \"$branch\" FETCH_HEAD\n"
    "fi\n"
    "fetch \"+${DRONE_COMMIT_REF:-HEAD}:\"\n"
    "commit=${DRONE_COMMIT_SHA:-FETCH_HEAD}\n"
    "git cat-file -e \"$commit^{commit}\" 2>/dev/null || fetch \"$commit\" ||\n"
    "  { echo \"the remote does not have $commit; push it first\"; exit 1; }\n"
    "if [ -n \"$DRONE_PULL_REQUEST\" ] && [ -n \"$branch\" ]; then\n"
    "  git merge -q --no-edit \"$commit\"\n"
    "else\n"
    "  git checkout -q ${branch:+-B \"$branch\"} \"$commit\"\n"
    "fi\n"
    "git log -1 --format='at %H %s'\n";
/* clang-format on */

json_t *script_command(const PipelineStep *step)
{
    static const char *const kinds[] = {
        [FAILURE_FAIL] = "step", [FAILURE_IGNORE] = "ignore", [FAILURE_FAIL_FAST] = "fast"};
    if (step->gate != GATE_SHELL)
        return json_pack("[sssss]", "powershell", "-noprofile", "-noninteractive", "-command",
                         "Invoke-Expression $Env:" SCRIPT_VARIABLE);

    g_autoptr(GString) awaited = g_string_new(NULL);
    bool needs_annotations = false;
    EACH (const PipelineStep, other, step->dependencies) {
        g_string_append_printf(awaited, "%s%u", other_index ? " " : "", other->number);
        needs_annotations |= other->gate != GATE_SHELL;
    }
    return json_pack(
        "[ssss o s s+ s s]", "/bin/sh", "-c", gate, "berth", json_sprintf("%u", step->number),
        awaited->str, step->runs.on_success ? "success " : "",
        step->runs.on_failure ? "failure" : "", step->detached ? "detached" : kinds[step->failure],
        needs_annotations ? "0.2" : "1");
}

static char *posix_script(const PipelineStep *step)
{
    GString *script = g_string_new("unset " SCRIPT_VARIABLE "\nset -e\n");
    JSON_EACH (command, json_at(step->spec, "commands")) {
        g_autofree char *shown = g_strchomp(g_strdup(json_text(command, "shown")));
        g_autofree char *quoted = g_shell_quote(shown);
        g_string_append_printf(script, "printf '+ %%s\\n' %s\n%s\n\n", quoted,
                               json_text(command, "run"));
    }
    return g_string_free(g_string_append(script, step->is_clone ? clone_script : ""), FALSE);
}

static char *powershell_script(const PipelineStep *step)
{
    GString *script = g_string_new("$ErrorActionPreference = 'Stop'\n");
    JSON_EACH (command, json_at(step->spec, "commands")) {
        g_autoptr(GString) quoted = g_string_new(json_text(command, "shown"));
        g_string_replace(quoted, "'", "''", 0);
        g_string_append_printf(
            script, "Write-Output '+ %s'\n%s\nif ($LastExitCode) { exit $LastExitCode }\n",
            quoted->str, json_text(command, "shown"));
    }
    return g_string_free(script, FALSE);
}

char *script_of(const Pipeline *pipeline, const PipelineStep *step)
{
    if (step->gate == GATE_SHELL)
        return posix_script(step);
    bool has_commands = !json_is_blank(json_at(step->spec, "commands"));
    return has_commands && pipeline_is_for_windows(pipeline) ? powershell_script(step) : NULL;
}
