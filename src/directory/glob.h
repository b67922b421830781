/* Choosing files by pattern, much as .gitignore does. */
#pragma once

#include <stdbool.h>

/*
 * Whether `glob` matches the relative `path`, or a directory that it lies in. A glob without a
 * slash matches a name at any depth. "**" as a whole part stands for any number of directories.
 */
bool glob_matches(const char *glob, const char *path);
