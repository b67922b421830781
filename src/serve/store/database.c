#include "serve/store/database.h"

#include "serve/store/crypto.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

enum { APPLICATION_ID = 0x62727468 /* "brth" */ };

/* Step N takes a database from format N to format N + 1. Only ever add to the end. */
static const char *const migrations[] = {
    "CREATE TABLE records ("
    " id TEXT PRIMARY KEY, collection TEXT NOT NULL, body TEXT NOT NULL, sealed BLOB)",
};

/* The member of a record that is kept out of its body, and encrypted. */
static const struct {
    const char *collection, *path;
} encrypted_members[] = {{"secrets", "Spec.Data"}, {"credentials", "Registries"}};

struct Database {
    sqlite3 *sqlite;
    sqlite3_stmt *put, *drop;
    GBytes *key;
    char *name;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

static const char *encrypted_path(const char *collection)
{
    for (size_t i = 0; i < G_N_ELEMENTS(encrypted_members); i++)
        if (g_str_equal(encrypted_members[i].collection, collection))
            return encrypted_members[i].path;
    return NULL;
}

static bool fail_with_sqlite_error(const Database *database, const char *verb, GError **error)
{
    return fail(error, ERROR_REFUSED, "cannot %s %s: %s", verb, database->name,
                sqlite3_errmsg(database->sqlite));
}

static bool execute(const Database *database, const char *sql)
{
    return sqlite3_exec(database->sqlite, sql, NULL, NULL, NULL) == SQLITE_OK;
}

static sqlite3_stmt *prepare(const Database *database, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(database->sqlite, sql, -1, &statement, NULL);
    return statement;
}

/* Only reads, so that a file that is refused stays as it is. */
static bool find_format(const Database *database, size_t *format, GError **error)
{
    g_autoptr(sqlite3_stmt) query = prepare(
        database, "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
                  " FROM pragma_user_version, pragma_application_id");
    if (!query || sqlite3_step(query) != SQLITE_ROW)
        return fail_with_sqlite_error(database, "read", error);
    *format = (size_t)sqlite3_column_int(query, 0);
    if (sqlite3_column_int(query, 1) != APPLICATION_ID && sqlite3_column_int(query, 2))
        return fail(error, ERROR_INVALID, "%s is another program's database", database->name);
    return *format <= G_N_ELEMENTS(migrations) ||
           fail(error, ERROR_INVALID,
                "%s has format %zu, and this berth knows only up to %zu; use a newer berth",
                database->name, *format, G_N_ELEMENTS(migrations));
}

static bool migrate(const Database *database, size_t format)
{
    for (; format < G_N_ELEMENTS(migrations); format++) {
        g_autofree char *step = g_strdup_printf(
            "BEGIN; %s; PRAGMA user_version = %zu; PRAGMA application_id = %d; COMMIT",
            migrations[format], format + 1, APPLICATION_ID);
        if (!execute(database, step))
            return false;
    }
    return true;
}

/* SQLite would let everyone read it. Its log gets the same mode. */
static bool create_private(const char *path, GError **error)
{
    int fd = open(path, O_CREAT | O_RDWR | O_CLOEXEC, 0600);
    return (fd >= 0 && close(fd) == 0) ||
           fail(error, ERROR_INVALID, "cannot open %s: %s", path, g_strerror(errno));
}

Database *database_open(const char *path, GBytes *key, GError **error)
{
    g_autoptr(Database) database = g_new(Database, 1);
    *database = (Database){.key = g_bytes_ref(key), .name = g_strdup(path ?: ":memory:")};
    if (path && !create_private(path, error))
        return NULL;
    sqlite3_open_v2(database->name, &database->sqlite, SQLITE_OPEN_READWRITE, NULL);
    size_t format = 0;
    if (!find_format(database, &format, error))
        return NULL;

    /* In WAL mode, only FULL waits for the disk at each commit. */
    bool ready =
        execute(database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL") &&
        migrate(database, format) &&
        (database->put = prepare(database, "INSERT INTO records VALUES (?1, ?2, ?3, ?4) ON CONFLICT"
                                           " (id) DO UPDATE SET body = ?3, sealed = ?4")) &&
        (database->drop = prepare(database, "DELETE FROM records WHERE id = ?1"));
    return ready || fail_with_sqlite_error(database, "open", error) ? g_steal_pointer(&database)
                                                                    : NULL;
}

void database_free(Database *database)
{
    if (!database)
        return;
    sqlite3_finalize(database->put);
    sqlite3_finalize(database->drop);
    sqlite3_close(database->sqlite);
    g_bytes_unref(database->key);
    g_free(database->name);
    g_free(database);
}

static const char *column_text(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column) ?: "";
}

static bool read_row(const Database *database, sqlite3_stmt *row, json_t *entries, GError **error)
{
    const char *id = column_text(row, 0), *collection = column_text(row, 1);
    json_auto_t *record = json_loads(column_text(row, 2), 0, NULL);
    if (!json_is_object(record) ||
        json_object_set_new(entries, id,
                            json_pack("{sssO}", "Collection", collection, "Record", record)) != 0)
        return fail(error, ERROR_INVALID, "the record \"%s\" in %s is damaged; restore a backup",
                    id, database->name);
    if (!encrypted_path(collection))
        return true;

    const void *blob = sqlite3_column_blob(row, 3);
    g_autoptr(GBytes) encrypted = g_bytes_new(blob, (size_t)sqlite3_column_bytes(row, 3));
    g_autofree char *text = crypto_decrypt(database->key, id, encrypted);
    if (!text)
        return fail(error, ERROR_INVALID,
                    "the key does not open the record \"%s\" in %s; restore the key that goes with "
                    "this database",
                    id, database->name);
    json_put(record, encrypted_path(collection), json_loads(text, JSON_DECODE_ANY, NULL));
    return true;
}

json_t *database_read(Database *database, GError **error)
{
    json_auto_t *entries = json_object();
    g_autoptr(sqlite3_stmt) rows =
        prepare(database, "SELECT id, collection, body, sealed FROM records ORDER BY rowid");
    int status = SQLITE_ERROR;
    while (rows && (status = sqlite3_step(rows)) == SQLITE_ROW)
        if (!read_row(database, rows, entries, error))
            return NULL;
    return status == SQLITE_DONE || fail_with_sqlite_error(database, "read", error)
               ? g_steal_pointer(&entries)
               : NULL;
}

static void bind_entry(const Database *database, const char *id, const json_t *entry)
{
    const char *collection = json_text(entry, "Collection"), *path = encrypted_path(collection);
    json_t *whole = json_at(entry, "Record");
    json_auto_t *record = path ? json_deep_copy(whole) : json_incref(whole);
    sqlite3_bind_null(database->put, 4);
    if (path) {
        g_autofree char *plain = json_format(json_at(record, path), JSON_COMPACT);
        g_autoptr(GBytes) encrypted = crypto_encrypt(database->key, id, plain);
        sqlite3_bind_blob(database->put, 4, g_bytes_get_data(encrypted, NULL),
                          (int)g_bytes_get_size(encrypted), SQLITE_TRANSIENT);
        json_put(record, path, NULL);
    }
    sqlite3_bind_text(database->put, 2, collection, -1, SQLITE_TRANSIENT);
    sqlite3_bind_text(database->put, 3, json_format(record, JSON_COMPACT), -1, g_free);
}

static bool write_all(const Database *database, const json_t *changes)
{
    JSON_EACH_MEMBER (id, entry, changes) {
        sqlite3_stmt *statement = json_is_null(entry) ? database->drop : database->put;
        sqlite3_bind_text(statement, 1, id, -1, SQLITE_TRANSIENT);
        if (!json_is_null(entry))
            bind_entry(database, id, entry);
        sqlite3_step(statement);
        if (sqlite3_reset(statement) != SQLITE_OK)
            return false;
    }
    return true;
}

bool database_write(Database *database, const json_t *changes, GError **error)
{
    if (execute(database, "BEGIN IMMEDIATE") && write_all(database, changes) &&
        execute(database, "COMMIT"))
        return true;
    fail_with_sqlite_error(database, "write", error);
    execute(database, "ROLLBACK");
    /* On a full disk, this lets the log's space be used again, as for a removal. */
    execute(database, "PRAGMA wal_checkpoint(RESTART)");
    return false;
}
