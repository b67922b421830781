/* What the parts of the client that use libcurl directly share. */
#pragma once

#include "http/client.h"

#include <curl/curl.h>

/* How a client reaches its server. All of it belongs to the client. */
typedef struct {
    CURL *prototype;
    const char *origin;
    SshBridge *ssh; /* may be NULL */
} HttpRoute;

HttpRoute http_route(const HttpClient *client);

void upload_attach(const HttpUpload *upload, CURL *handle);
