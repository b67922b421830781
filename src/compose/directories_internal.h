/*
 * Configs and secrets that are directories, or are rendered.
 *
 * They are turned into plain definitions and uses, one for each file, before anything is converted.
 * So later steps need not know about them, and each file has its own versions.
 */
#pragma once

#include "compose/internal.h"
#include "document/schema.h"

/* Readers of x-berth.vars. That of a secret never quotes a value in a message. */
json_t *read_vars(const Reader *reader, const YamlNode *node, const Schema *schema);
json_t *read_secret_vars(const Reader *reader, const YamlNode *node, const Schema *schema);

/* A later file's variable replaces an earlier one whole, even if both are lists or mappings. */
void drop_same_vars(json_t *older, const json_t *newer);

/*
 * A model for conversion, which shares with `model` all that needs no expanding. Empties the
 * variables of the secrets in `model`, so that it can be printed.
 */
json_t *directories_expand(Loader *loader, json_t *model);
