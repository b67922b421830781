#include "build/archive_internal.h"

#include "docker/operation.h"

enum { BLOCK_SIZE = 512 };

typedef struct {
    char name[100], mode[8], owner[8], group[8], size[12], modified[12], checksum[8];
    char type, target[100], magic[8], unused[247];
} Header;
G_STATIC_ASSERT(sizeof(Header) == BLOCK_SIZE);

static const char zeros[2 * BLOCK_SIZE];

static bool pad(int fd, int64_t size, GError **error)
{
    return send_all(fd, zeros, (size_t)(-size & (BLOCK_SIZE - 1)), error);
}

/* The binary form, which has room for any size and time. */
static void put_number(char field[12], int64_t number)
{
    guint64 bytes = GUINT64_TO_BE((guint64)MAX(number, 0));
    field[0] = (char)0x80;
    memcpy(field + 12 - sizeof bytes, &bytes, sizeof bytes);
}

static bool send_header(int fd, char type, const ContextEntry *entry, GError **error)
{
    Header header = {.type = type, .magic = "ustar  "};
    g_strlcpy(header.name, entry->path, sizeof header.name);
    g_strlcpy(header.target, entry->target ?: "", sizeof header.target);
    g_snprintf(header.mode, sizeof header.mode, "%07o", entry->mode & 0777);
    put_number(header.size, entry->size);
    put_number(header.modified, entry->modified.tv_sec);
    memset(header.checksum, ' ', sizeof header.checksum);
    unsigned sum = 0;
    for (size_t i = 0; i < sizeof header; i++)
        sum += ((const unsigned char *)&header)[i];
    g_snprintf(header.checksum, sizeof header.checksum, "%06o", sum);
    return send_all(fd, &header, sizeof header, error);
}

/* A text that does not fit in the header goes before it, as an entry of its own. */
static bool send_if_long(int fd, char type, const char *text, GError **error)
{
    size_t size = strlen(text) + 1;
    const ContextEntry entry = {"././@LongLink", .size = (int64_t)size};
    return size <= G_SIZEOF_MEMBER(Header, name) ||
           (send_header(fd, type, &entry, error) && send_all(fd, text, size, error) &&
            pad(fd, entry.size, error));
}

static bool begin_entry(const ContextEntry *entry, void *socket, GError **error)
{
    int fd = *(int *)socket;
    const char *type = S_ISDIR(entry->mode) ? "5" : S_ISLNK(entry->mode) ? "2" : "0";
    return send_if_long(fd, 'L', entry->path, error) &&
           send_if_long(fd, 'K', entry->target ?: "", error) &&
           send_header(fd, *type, entry, error);
}

static bool send_content(const void *bytes, size_t size, void *socket, GError **error)
{
    return send_all(*(int *)socket, bytes, size, error);
}

static bool end_file(const ContextEntry *entry, void *socket, GError **error)
{
    return pad(*(int *)socket, entry->size, error);
}

bool archive_add_file(int fd, const char *name, const void *bytes, size_t size, GError **error)
{
    const ContextEntry entry = {name, S_IFREG | 0600, (int64_t)size};
    return begin_entry(&entry, &fd, error) && send_all(fd, bytes, size, error) &&
           pad(fd, entry.size, error);
}

bool archive_add_context(int fd, const BuildContext *context, const Cancel *cancel, GError **error)
{
    return context_read(context, &(ContextSink){begin_entry, send_content, end_file, &fd}, cancel,
                        error);
}

bool archive_end(int fd, GError **error)
{
    return send_all(fd, zeros, sizeof zeros, error);
}
