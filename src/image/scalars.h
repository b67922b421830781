/* Parsers for the image references and the platforms in a document. */
#pragma once

#include "document/schema.h"

Parse parse_image, parse_platform;
