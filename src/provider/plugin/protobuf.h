/*
 * Converts protobuf messages to and from JSON objects, using their descriptors.
 *
 * It supports only the field types that plugin.proto uses. Bytes are strings that need not be
 * UTF-8.
 */
#pragma once

#include "base/json.h"

#include <protobuf-c/protobuf-c.h>

/* NULL if `bytes` is no such message. */
json_t *protobuf_decode(const ProtobufCMessageDescriptor *descriptor, GBytes *bytes);

/* Members for which the message has no field are left out. */
GBytes *protobuf_encode(const ProtobufCMessageDescriptor *descriptor, const json_t *object);
