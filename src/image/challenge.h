/* The ways to log in that a server offers in WWW-Authenticate, by RFC 9110. */
#pragma once

#include "base/json.h"

/*
 * [{"scheme": "bearer", "parameters": {"realm": ...}}, ...], with schemes and names in lower case.
 * `headers` has one header on each line. Of a malformed one, what comes before the fault counts.
 */
json_t *challenges_parse(const char *headers);
