#include "serve/store/data_dir.h"

#include "base/bytes.h"
#include "base/file.h"
#include "serve/store/crypto.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define TMPFS "/dev/shm"

static bool take_lock(DataDir *data_dir, const char *path, GError **error)
{
    if (!*path)
        return fail_as(error, ERROR_INVALID, DIAGNOSIS(.remedy = REMEDY_GIVE_DATA_DIRECTORY),
                       "the path of the data directory is empty");
    if (g_mkdir_with_parents(path, 0700) != 0 || !(data_dir->path = realpath(path, NULL)) ||
        (data_dir->lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return fail(error, ERROR_INVALID, "cannot use the directory %s: %s", path,
                    g_strerror(errno));
    if (flock(data_dir->lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK)
        return fail(error, ERROR_REFUSED, "cannot lock %s: %s", path, g_strerror(errno));
    return fail_as(error, ERROR_REFUSED, DIAGNOSIS(PROBLEM_LOCKED, REMEDY_CHANGE_DATA_DIRECTORY),
                   "another berth serve is using %s; stop it", path);
}

/* The key is written before the database, so a database without a key has lost it. */
static bool make_key(const DataDir *data_dir, const char *path, GError **error)
{
    if (g_file_test(data_dir->database, G_FILE_TEST_EXISTS))
        return fail_as(
            error, ERROR_NOT_FOUND, DIAGNOSIS(.remedy = REMEDY_START_ANEW),
            "%s is missing, and the database's secrets cannot be read without it; restore "
            "it",
            path);
    g_autoptr(GBytes) key = crypto_random_bytes(KEY_SIZE);
    g_autofree char *text = bytes_to_base64(key);
    return file_write_private(path, text, error) &&
           (fsync(data_dir->lock) == 0 ||
            fail(error, ERROR_INVALID, "cannot write %s: %s", path, g_strerror(errno)));
}

static bool load_key(DataDir *data_dir, GError **error)
{
    g_autofree char *path = g_build_filename(data_dir->path, "key", NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS) && !make_key(data_dir, path, error))
        return false;
    struct stat status;
    if (stat(path, &status) == 0 && (status.st_mode & 077))
        return fail(error, ERROR_REFUSED, "others can use the key %s; give it the mode 0600", path);
    g_autoptr(GBytes) content = file_read(path, KIB, error);
    if (!content)
        return false;
    g_autofree char *text = g_strndup(g_bytes_get_data(content, NULL), g_bytes_get_size(content));
    data_dir->key = bytes_from_base64(text ?: "");
    return g_bytes_get_size(data_dir->key) == KEY_SIZE ||
           fail(error, ERROR_INVALID, "%s is damaged: it must hold %d bytes in base64", path,
                KEY_SIZE);
}

/* Podman needs the same path at each start. It comes from the key, so nobody can guess it. */
static bool make_tmpfs_dir(DataDir *data_dir, GError **error)
{
    g_autofree char *name = g_compute_hmac_for_string(
        G_CHECKSUM_SHA256, g_bytes_get_data(data_dir->key, NULL), KEY_SIZE, data_dir->path, -1);
    g_autofree char *path = g_strdup_printf(TMPFS "/berth-%.16s", name);
    struct stat status;
    if ((mkdir(path, 0700) != 0 && errno != EEXIST) || lstat(path, &status) != 0)
        return fail(error, ERROR_INVALID, "cannot make %s: %s", path, g_strerror(errno));
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 066))
        return fail(error, ERROR_REFUSED, "%s is not a directory of yours alone; remove it", path);
    data_dir->tmpfs = g_steal_pointer(&path);
    data_dir->files = g_build_filename(data_dir->tmpfs, "files", NULL);
    return true;
}

DataDir *data_dir_open(const char *path, GError **error)
{
    g_autoptr(DataDir) data_dir = g_new0(DataDir, 1);
    data_dir->lock = -1;
    if (!take_lock(data_dir, path, error))
        return NULL;
    data_dir->database = g_build_filename(data_dir->path, "state.db", NULL);
    data_dir->socket = g_build_filename(data_dir->path, "berth.sock", NULL);
    return load_key(data_dir, error) && make_tmpfs_dir(data_dir, error) ? g_steal_pointer(&data_dir)
                                                                        : NULL;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

bool data_dir_clear_tmpfs(const DataDir *data_dir, GError **error)
{
    enum { OPEN_DIRECTORIES = 16 };
    return nftw(data_dir->tmpfs, remove_entry, OPEN_DIRECTORIES,
                FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == 0 ||
           fail(error, ERROR_REFUSED, "cannot remove it: %s", g_strerror(errno));
}

void data_dir_free(DataDir *data_dir)
{
    if (!data_dir)
        return;
    /* Only if nothing is left in them. */
    if (data_dir->tmpfs) {
        rmdir(data_dir->files);
        rmdir(data_dir->tmpfs);
    }
    if (data_dir->lock >= 0)
        close(data_dir->lock);
    free(data_dir->path);
    g_free(data_dir->database);
    g_free(data_dir->socket);
    g_bytes_unref(data_dir->key);
    g_free(data_dir->tmpfs);
    g_free(data_dir->files);
    g_free(data_dir);
}
