/* The functions of Go's template language. Private to go_template.c. */
#pragma once

#include "base/error.h"
#include "base/json.h"

bool placeholder_function_exists(const char *name);
json_t *placeholder_function_call(const char *name, const json_t *arguments, GError **error);

/* A value as a template prints it. */
void placeholder_print(GString *text, const json_t *value);
