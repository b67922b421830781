/* Sends a tar archive, in GNU's format, to the socket of an EngineOperation. */
#pragma once

#include "build/context.h"

bool archive_add_file(int fd, const char *name, const void *bytes, size_t size, GError **error);
bool archive_add_context(int fd, const BuildContext *context, const Cancel *cancel, GError **error);
bool archive_end(int fd, GError **error);
