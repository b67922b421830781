/*
 * The templates that Swarm fills in for each task: "web-{{.Task.Slot}}".
 *
 * They are in Go's template language. This has its fields, variables, pipelines, "if", "with",
 * "range" and most of its functions. A template that is wrong fails with ERROR_INVALID; one that
 * needs more of the language than that, with ERROR_REFUSED. Messages quote no more of a template
 * than a field's name, since what looks like one may be a password.
 */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* `context` has "Service", "Node" and "Task". */
char *go_template_expand(const char *text, const json_t *context, GError **error);

/* A config or a secret also has the functions in `lookups`: "env", "secret" and "config". */
char *go_template_expand_file(const char *text, const json_t *context, const json_t *lookups,
                              GError **error);

/*
 * Fills in a container spec's environment, mounts and host name, in place. Returns the name of the
 * member that failed, or NULL. If `lenient`, what cannot be evaluated is left as it is.
 */
const char *go_template_expand_container(json_t *container, const json_t *context, bool lenient,
                                         GError **error);
