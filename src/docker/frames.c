#include "docker/frames.h"

bool frame_next(FrameReader *reader, const char **chunk, size_t *size, FramePiece *piece)
{
    for (; *size && !reader->left; (*size)--) {
        reader->header[reader->header_size++] = (guint8)(*chunk)[0];
        ++*chunk;
        if (reader->header_size == FRAME_HEADER) {
            guint32 announced = 0;
            memcpy(&announced, reader->header + 4, sizeof announced);
            reader->left = GUINT32_FROM_BE(announced);
            reader->header_size = 0;
        }
    }
    size_t count = MIN(*size, reader->left);
    reader->left -= count;
    *piece = (FramePiece){reader->header[0], *chunk, count, !reader->left};
    *chunk += count;
    *size -= count;
    return count > 0;
}

bool frame_is_open(const FrameReader *reader)
{
    return reader->header_size || reader->left;
}
