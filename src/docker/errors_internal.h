/* Turns a failed request into an error that says what to do. */
#pragma once

#include "docker/client.h"

/* For a request that got no reply. */
void engine_connection_error(const Engine *engine, const HttpReply *reply, GError **error);

/* For a reply to a ping that names no API version. */
void engine_version_error(const Engine *engine, const HttpReply *reply, GError **error);

/* For a status of 300 and up. `json` is the reply's body, or NULL. */
void engine_status_error(const Engine *engine, const HttpReply *reply, const json_t *json,
                         GError **error);

/* For an error that the engine has put into a stream of logs. */
void engine_stream_error(const char *message, GError **error);
