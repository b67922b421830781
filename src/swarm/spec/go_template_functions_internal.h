/* The functions of Go's template language. For go_template.c only. */
#pragma once

#include "base/error.h"
#include "base/json.h"

bool go_template_function_exists(const char *name);
json_t *go_template_function_call(const char *name, const json_t *arguments, GError **error);

/* A value as a template prints it. */
void go_template_print(GString *text, const json_t *value);
