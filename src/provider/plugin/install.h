/* Copies the running program to where Terraform and OpenTofu look for providers. */
#pragma once

#include "provider/framework/resource.h"

#define PROVIDER_NAMESPACE "berth.local/berth"
#define PROVIDER_PROGRAM_PREFIX "terraform-provider-"

typedef enum { INSTALLED_NEW, INSTALLED_ALREADY, INSTALLED_OVER_ANOTHER } InstallResult;

/*
 * Uses the layout of a filesystem mirror, and returns the directory. A link would not work: a lock
 * file holds the program's digest, which would change with the link's target.
 */
char *provider_install(const ProviderKind *kind, const char *mirror, InstallResult *outcome,
                       GError **error);

/* Which of `kinds` a program with this file name is, or NULL. */
const ProviderKind *provider_of_program(const ProviderKind *kinds, const char *path);
