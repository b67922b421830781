/* Putting the running program where Terraform and OpenTofu find providers. */
#pragma once

#include "provider/framework/resource.h"

#define PROVIDER_NAMESPACE "berth.local/berth"
#define PROVIDER_PROGRAM_PREFIX "terraform-provider-"

typedef enum { INSTALLED_NEW, INSTALLED_ALREADY, INSTALLED_OVER_ANOTHER } InstallResult;

/*
 * In the layout of a filesystem mirror. It is a copy, since a lock file holds the digest of
 * whatever a link would point to. Returns the directory that it is in.
 */
char *provider_install(const ProviderKind *kind, const char *mirror, InstallResult *outcome,
                       GError **error);

/* Which of `kinds` a program with this file name is, or NULL. */
const ProviderKind *provider_of_program(const ProviderKind *kinds, const char *path);
