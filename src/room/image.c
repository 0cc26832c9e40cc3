#include "room/image.h"

void rt_image_write(rt_writer *out, const rt_image *image)
{
    rt_write_u64(out, image->room);
    rt_write_u64(out, image->code);
    rt_write_u64(out, image->origin);
    rt_write_blob(out, image->schema);
    rt_write_blob(out, image->checkpoint);
    rt_write_blob(out, image->journal);
}

bool rt_image_read(rt_bytes bytes, rt_image *image)
{
    rt_reader in = rt_reader_of(bytes);
    image->room = rt_read_u64(&in);
    image->code = rt_read_u64(&in);
    image->origin = rt_read_u64(&in);
    image->schema = rt_read_blob(&in);
    image->checkpoint = rt_read_blob(&in);
    image->journal = rt_read_blob(&in);
    return rt_reader_done(&in);
}
