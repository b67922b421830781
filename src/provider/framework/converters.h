/* The converters and attributes that several resources share. */
#pragma once

#include "provider/framework/schema.h"

/* "1m30s", in nanoseconds. */
extern const Converter duration_converter;

/* Blocks of `label_attributes`, as a map. berth's own labels are not read, and cannot be set. */
extern const Converter labels_converter;
extern const Attribute label_attributes[];
bool label_is_own(const char *label);

#define LABELS_ATTRIBUTE(flags, description)                                                       \
    {                                                                                              \
        "labels", ATTR_BLOCK_SET, flags, description, "Labels", label_attributes,                  \
            &labels_converter                                                                      \
    }

/* For a Resource's `upgrade`: labels were once a map. */
void labels_upgrade(json_t *raw, int64_t version);
