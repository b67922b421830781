/* Records in SQLite. The format is stored data: see docs/stored-data.md before changing it. */
#pragma once

#include "base/error.h"
#include "base/json.h"

typedef struct Database Database;

/* Creates the database, or migrates an older format. With a NULL `path` it is in memory. */
Database *database_open(const char *path, GBytes *key, GError **error);
void database_free(Database *database);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Database, database_free)

/* An object of {"Collection", "Record"} by record ID, oldest first. */
json_t *database_read(Database *database, GError **error);

/* `changes` has the same shape, with null to remove. All of it is durable on return, or none. */
bool database_write(Database *database, const json_t *changes, GError **error);
