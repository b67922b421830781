/*
 * Configs and secrets that are directories, or are rendered. Private to this folder.
 *
 * They are turned into plain definitions and uses, one for each file, before anything is converted.
 * So nothing further on knows about them, and each file has versions of its own.
 */
#pragma once

#include "compose/loader.h"
#include "document/schema.h"

/* The shapes of x-berth.vars. That of a secret lets nothing of a value into a message. */
json_t *read_vars(const Reader *reader, const YamlNode *node, const Schema *shape);
json_t *read_secret_vars(const Reader *reader, const YamlNode *node, const Schema *shape);

/* A later file's variable replaces an earlier one whole, even if both are lists or mappings. */
void drop_same_vars(json_t *older, const json_t *newer);

/*
 * A model for conversion, which shares with `model` all that needs no expanding. Empties the
 * variables of the secrets in `model`, so that it can be printed.
 */
json_t *directories_expand(Loader *loader, json_t *model);

/* The content of a definition that directories_expand() made, or NULL. */
GBytes *directories_content(const json_t *definition);
