/* Saved rooms: as they come, and under a good heading and checksum, which chance would never find.
 */
#include "server/saved_room.h"

#include <sodium.h>
#include <stdlib.h>

static void read_file(rt_bytes file)
{
    rt_image image;
    uint64_t saved_ms;
    if (rt_read_saved_room(file, &image, &saved_ms, NULL) != RT_OK)
        return;
    rt_writer copy = {0};
    rt_image_write(&copy, &image);
    RT_ASSERT(copy.bits / 8 < file.size, "an image lies within its file");
    free(copy.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char heading[] = "roomtick room\n\x01";
    read_file((rt_bytes){data, size});
    rt_writer sealed = {0};
    uint8_t sum[16];
    rt_write_bytes(&sealed, heading, sizeof heading - 1);
    rt_write_bytes(&sealed, data, size);
    crypto_generichash(sum, sizeof sum, sealed.data, sealed.bits / 8, NULL, 0);
    rt_write_bytes(&sealed, sum, sizeof sum);
    read_file(rt_written(&sealed));
    free(sealed.data);
    return 0;
}
