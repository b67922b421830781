/* The processes that Podman leaves behind when its last container has stopped. */
#pragma once

#include <stdbool.h>

/*
 * After each exec, a conmon sleeps for minutes, and then runs a Podman that makes `run_root` again.
 * This ends those. It returns whether any process that was given `run_root` was still there.
 */
bool podman_helpers_end(const char *run_root);

/* Ends the process that holds a rootless Podman's namespaces, if it is recorded in `tmp_dir`. */
void podman_helpers_end_pause(const char *tmp_dir);
