/* Files of NAME=VALUE lines. No message quotes a value, since these files hold passwords. */
#pragma once

#include "document/interpolate.h"

typedef enum {
    ENV_DOTENV, /* Compose's: quotes, escapes, comments after a value, and interpolation */
    ENV_RAW,    /* the rest of the line, as it is */
    ENV_DOCKER, /* `docker stack deploy`'s: raw, but dotenv for the lines that Docker refuses */
} EnvFormat;

/*
 * Adds a file's assignments to `into`. `outer` is used for interpolation, where it wins over the
 * file's own earlier lines, and gives the value of a line that is only a name.
 */
void envfile_parse(const char *text, const char *name, EnvFormat format, const Variables *outer,
                   Variables *into, Diagnostics *diagnostics);
