/* Makes a message safe to show. */
#pragma once

#include "provider/framework/resource.h"

/* Every message goes through this last. It hides write-only variables, and escapes control
 * characters. */
char *reword_for_output(const Call *call, const char *message);
