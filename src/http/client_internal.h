/* What a connection outside a client's queue needs of that client. */
#pragma once

#include "http/client.h"

#include <curl/curl.h>

/* All is borrowed from the client. */
typedef struct {
    CURL *prototype;
    const char *origin;
    char *const *headers; /* may be NULL */
    SshBridge *ssh;       /* may be NULL */
    int64_t timeout;
    const Cancel *cancel;
} HttpSettings;

HttpSettings http_client_settings(const HttpClient *client);

/* upload.c */
void upload_attach(const HttpUpload *upload, CURL *handle);
