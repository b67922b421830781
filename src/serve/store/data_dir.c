#include "serve/store/data_dir.h"

#include "base/bytes.h"
#include "base/file.h"
#include "serve/store/encrypt.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define MEMORY "/dev/shm"

static bool take_lock(Folder *folder, const char *path, GError **error)
{
    if (!*path)
        return fail(error, ERROR_INVALID, "--data is empty");
    if (g_mkdir_with_parents(path, 0700) != 0 || !(folder->path = realpath(path, NULL)) ||
        (folder->lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return fail(error, ERROR_INVALID, "cannot use the directory %s: %s", path,
                    g_strerror(errno));
    if (flock(folder->lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK)
        return fail(error, ERROR_REFUSED, "cannot lock %s: %s", path, g_strerror(errno));
    return fail(error, ERROR_REFUSED,
                "another berth serve is using %s; stop it, or give this one another --data", path);
}

/* The key is on the disk before the database is, so a database without one has lost it. */
static bool make_key(const Folder *folder, const char *path, GError **error)
{
    if (g_file_test(folder->database, G_FILE_TEST_EXISTS))
        return fail(error, ERROR_NOT_FOUND,
                    "%s is missing, and the database's secrets cannot be read without it; restore "
                    "it, or start anew with another --data",
                    path);
    g_autoptr(GBytes) key = seal_random(KEY_SIZE);
    g_autofree char *text = bytes_to_base64(key);
    return file_write_private(path, text, error) &&
           (fsync(folder->lock) == 0 ||
            fail(error, ERROR_INVALID, "cannot write %s: %s", path, g_strerror(errno)));
}

static bool load_key(Folder *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder->path, "key", NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS) && !make_key(folder, path, error))
        return false;
    struct stat status;
    if (stat(path, &status) == 0 && (status.st_mode & 077))
        return fail(error, ERROR_REFUSED, "others can use the key %s; give it the mode 0600", path);
    g_autoptr(GBytes) content = file_read(path, KIB, error);
    if (!content)
        return false;
    g_autofree char *text = g_strndup(g_bytes_get_data(content, NULL), g_bytes_get_size(content));
    folder->key = bytes_from_base64(text ?: "");
    return g_bytes_get_size(folder->key) == KEY_SIZE ||
           fail(error, ERROR_INVALID, "%s is damaged: it must hold %d bytes in base64", path,
                KEY_SIZE);
}

/* Podman needs the same path at each start. It comes from the key, so nobody can guess it. */
static bool make_memory(Folder *folder, GError **error)
{
    g_autofree char *name = g_compute_hmac_for_string(
        G_CHECKSUM_SHA256, g_bytes_get_data(folder->key, NULL), KEY_SIZE, folder->path, -1);
    g_autofree char *path = g_strdup_printf(MEMORY "/berth-%.16s", name);
    struct stat status;
    if ((mkdir(path, 0700) != 0 && errno != EEXIST) || lstat(path, &status) != 0)
        return fail(error, ERROR_INVALID, "cannot make %s: %s", path, g_strerror(errno));
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 066))
        return fail(error, ERROR_REFUSED, "%s is not a directory of yours alone; remove it", path);
    folder->memory = g_steal_pointer(&path);
    folder->files = g_build_filename(folder->memory, "files", NULL);
    return true;
}

Folder *folder_open(const char *path, GError **error)
{
    g_autoptr(Folder) folder = g_new0(Folder, 1);
    folder->lock = -1;
    if (!take_lock(folder, path, error))
        return NULL;
    folder->database = g_build_filename(folder->path, "state.db", NULL);
    folder->socket = g_build_filename(folder->path, "berth.sock", NULL);
    return load_key(folder, error) && make_memory(folder, error) ? g_steal_pointer(&folder) : NULL;
}

void folder_free(Folder *folder)
{
    if (!folder)
        return;
    /* Only if nothing is left in them. */
    if (folder->memory) {
        rmdir(folder->files);
        rmdir(folder->memory);
    }
    if (folder->lock >= 0)
        close(folder->lock);
    free(folder->path);
    g_free(folder->database);
    g_free(folder->socket);
    g_bytes_unref(folder->key);
    g_free(folder->memory);
    g_free(folder->files);
    g_free(folder);
}
