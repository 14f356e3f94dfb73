#include "net/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = MAX_WBITS + 16, /* which is how zlib is asked for gzip's framing */
    CHUNK_BYTES = 16 * 1024,
};

enum gzip_result gzip_unpack(struct bytes packed, size_t size_max, struct buffer *out)
{
    z_stream stream = {.next_in = packed.data, .avail_in = (uInt)packed.size};
    int status = inflateInit2(&stream, GZIP_WINDOW_BITS);
    REQUIRE(status == Z_OK);
    bool fits = true;
    while (status == Z_OK && fits) {
        uint8_t chunk[CHUNK_BYTES];
        stream.next_out = chunk;
        stream.avail_out = sizeof chunk;
        status = inflate(&stream, Z_NO_FLUSH);
        size_t size = sizeof chunk - stream.avail_out;
        fits = out->size + size <= size_max;
        buffer_append(out, chunk, fits ? size : 0);
        /* Several gzip files in a row are one. */
        if (status == Z_STREAM_END && stream.avail_in > 0)
            status = inflateReset(&stream);
    }
    inflateEnd(&stream);
    if (!fits)
        return GZIP_TOO_LARGE;
    return status == Z_STREAM_END ? GZIP_UNPACKED : GZIP_BROKEN;
}
