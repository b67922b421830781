#include "build/scratch_internal.h"

#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    const char *destination;
    int directory, file;
} Copy;

static bool cannot_write(const char *path, GError **error)
{
    return fail(error, ERROR_INVALID, "cannot write to %s: %s; TMPDIR can name another place", path,
                g_strerror(errno));
}

char *scratch_new(GError **error)
{
    g_autofree char *path = g_canonicalize_filename("berth-build-XXXXXX", g_get_tmp_dir());
    if (g_mkdtemp(path))
        return g_steal_pointer(&path);
    cannot_write(g_get_tmp_dir(), error);
    return NULL;
}

void scratch_remove(char *path)
{
    if (path)
        path_remove_tree(path);
    g_free(path);
}

bool scratch_write(const char *directory, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL) ||
           cannot_write(directory, error);
}

static bool begin_entry(const ContextEntry *entry, void *data, GError **error)
{
    Copy *copy = data;
    mode_t permissions = entry->mode & 0777; /* set afterwards, so that the umask has no say */
    bool made = false;
    if (S_ISLNK(entry->mode)) {
        made = symlinkat(entry->target, copy->directory, entry->path) == 0;
    } else if (S_ISDIR(entry->mode)) {
        made = mkdirat(copy->directory, entry->path, 0700) == 0 &&
               fchmodat(copy->directory, entry->path, permissions, 0) == 0;
    } else {
        copy->file =
            openat(copy->directory, entry->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        made = copy->file >= 0 && fchmod(copy->file, permissions) == 0;
    }
    return made || cannot_write(copy->destination, error);
}

static bool write_content(const void *bytes, size_t size, void *data, GError **error)
{
    const Copy *copy = data;
    for (size_t written = 0; written < size;) {
        ssize_t count = write(copy->file, (const char *)bytes + written, size - written);
        if (count < 0)
            return cannot_write(copy->destination, error);
        written += (size_t)count;
    }
    return true;
}

static bool end_file(const ContextEntry *entry, void *data, GError **error)
{
    Copy *copy = data;
    bool ok = futimens(copy->file, (struct timespec[]){entry->modified, entry->modified}) == 0;
    ok &= close(copy->file) == 0;
    copy->file = -1;
    return ok || cannot_write(copy->destination, error);
}

bool scratch_copy_context(const BuildContext *context, const char *destination,
                          const Cancel *cancel, GError **error)
{
    Copy copy = {destination, -1, -1};
    if (mkdir(destination, 0700) == 0 && chmod(destination, 0755) == 0)
        copy.directory = open(destination, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (copy.directory < 0)
        return cannot_write(destination, error);
    bool ok = context_read(context, &(ContextSink){begin_entry, write_content, end_file, &copy},
                           cancel, error);
    if (copy.file >= 0)
        close(copy.file);
    close(copy.directory);
    return ok;
}
