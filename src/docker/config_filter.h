/*
 * Drops the content of configs from a list of them while it arrives.
 *
 * The engine lists every config with its content, and has no filter that leaves that out. With
 * this, no more than one unwanted content is in memory at a time. It does not check the JSON: what
 * it does not understand, it leaves for the parser.
 */
#pragma once

#include "base/json.h"

typedef struct {
    /* Whether to keep the content of this config, which is given without it. */
    bool (*keeps)(const json_t *config, const void *data);
    const void *data;

    /* Where the scan is, and offsets into the text. */
    struct {
        size_t at, depth;
        bool in_string, after_key;
        size_t string, item, content, content_end;
    } scan;
} ConfigFilter;

/* An HttpFilter, whose `data` is a ConfigFilter. An empty `text` starts a list anew. */
void config_filter_append(GString *text, const char *chunk, size_t size, void *data);
