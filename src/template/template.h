/*
 * The template language of Terraform's templatefile(): ${...}, %{ if }, %{ for } and functions.
 *
 * A template sees its variables and nothing else: no file, no clock and no randomness. So equal
 * input gives equal bytes. No message ever quotes a value, since any of them may be a password.
 */
#pragma once

#include "base/cancel.h"
#include "base/diagnostics.h"
#include "base/json.h"
#include "base/units.h"

#define TEMPLATE_DEPTH_LIMIT 200          /* of syntax, and of lists and maps */
#define TEMPLATE_SIZE_LIMIT (64 * MIB)    /* of a file, and of any one value */
#define TEMPLATE_MEMORY_LIMIT (512 * MIB) /* of all that one template computes */
#define TEMPLATE_STEP_LIMIT 10000000

typedef struct {
    const json_t *variables; /* an object, or NULL for none */
    bool secret;             /* messages do not even quote the names in a template */
    const Cancel *cancel;    /* may be NULL */
} TemplateOptions;

/* Renders any number of templates with one set of variables, on one thread. */
typedef struct Renderer Renderer;

/* NULL, with a diagnostic, if the variables pass a limit. */
Renderer *renderer_new(const TemplateOptions *options, Diagnostics *diagnostics);
void renderer_free(Renderer *renderer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Renderer, renderer_free)

/*
 * What is not UTF-8 text comes back as it is. NULL, with diagnostics that point into the file at
 * `path`, if the template is at fault.
 */
GBytes *renderer_render(const Renderer *renderer, GBytes *template, const char *path,
                        Diagnostics *diagnostics);
