/* Reporting a problem at a value of the model, or at its member `path`. */
#pragma once

#include "document/origins.h"

/* `pass` points to any struct with the members `diagnostics` and `origins`. */
#define report_error(pass, value, path, ...)                                                       \
    diagnose_error((pass)->diagnostics, origins_find((pass)->origins, value, path), __VA_ARGS__)
#define report_warning(pass, value, path, ...)                                                     \
    diagnose_warning((pass)->diagnostics, origins_find((pass)->origins, value, path), __VA_ARGS__)
