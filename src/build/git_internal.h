/* Contexts that are git URLs: "REPOSITORY[#REF[:DIRECTORY]]". */
#pragma once

#include "base/error.h"

bool git_is_url(const char *context);

/*
 * Checks out the ref, with its submodules and no history, in a new directory under `parent`. A
 * second call for the same ref uses that again. Returns the path of the context in it.
 */
char *git_check_out(const char *url, const char *parent, GError **error);
