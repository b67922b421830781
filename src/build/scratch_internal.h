/* A private temporary directory, for checkouts and for the copies of contexts that buildx reads. */
#pragma once

#include "build/context.h"

char *scratch_new(GError **error);

/* Removes it with all that it holds, and frees `path`, which may be NULL. */
void scratch_remove(char *path);

bool scratch_write(const char *directory, const char *name, const char *text, GError **error);

/* Makes `destination`. The files keep their times, so BuildKit fetches only those that changed. */
bool scratch_copy_context(const BuildContext *context, const char *destination,
                          const Cancel *cancel, GError **error);
