#include "base/bytes.h"

#define ZLIB_CONST
#include <zlib.h>

char *bytes_to_base64(GBytes *bytes)
{
    gsize size = 0;
    const guchar *data = g_bytes_get_data(bytes, &size);
    return g_base64_encode(data, size);
}

GBytes *bytes_from_base64(const char *text)
{
    gsize size = 0;
    guchar *data = g_base64_decode(text, &size);
    return g_bytes_new_take(data, size);
}

GBytes *bytes_compress(GBytes *bytes)
{
    gsize size = 0;
    const Bytef *data = g_bytes_get_data(bytes, &size);
    uLongf packed_size = compressBound(size);
    Bytef *packed = g_malloc(packed_size);
    if (compress(packed, &packed_size, data, size) != Z_OK)
        g_error("out of memory");
    return g_bytes_new_take(packed, packed_size);
}

GBytes *bytes_expand(GBytes *compressed, size_t limit)
{
    z_stream stream = {
        .next_in = g_bytes_get_data(compressed, NULL),
        .avail_in = (uInt)g_bytes_get_size(compressed),
    };
    g_autoptr(GByteArray) data = g_byte_array_new();
    int status = inflateInit(&stream);
    while (status == Z_OK && data->len <= limit) {
        Bytef chunk[32768];
        stream.next_out = chunk;
        stream.avail_out = sizeof chunk;
        status = inflate(&stream, Z_NO_FLUSH);
        g_byte_array_append(data, chunk, (guint)sizeof chunk - stream.avail_out);
    }
    inflateEnd(&stream);
    if (status != Z_STREAM_END || data->len > limit)
        return NULL;
    return g_byte_array_free_to_bytes(g_steal_pointer(&data));
}
