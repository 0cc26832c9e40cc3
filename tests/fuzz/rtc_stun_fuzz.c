/* The input is a datagram. It is tried as it is, and then signed so as to pass the checksum. */
#include "base/memory.h"
#include "rtc/stun.h"

#include <netinet/in.h>
#include <stdlib.h>

static void answer(rt_bytes packet, rt_bytes password)
{
    rt_stun_request request;
    if (!rt_stun_read_request(packet, &request))
        return;
    RT_ASSERT(!rt_stun_is_signed(&request, rt_bytes_of_text("another")), "any password will do");
    rt_writer out = {0};
    rt_stun_write_response(&out, &request, &(struct sockaddr_in6){.sin6_family = AF_INET6},
                           password);
    RT_ASSERT(out.bits / 8 <= packet.size + 20, "a response amplifies its request");
    free(out.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const uint8_t header[RT_STUN_HEADER_BYTES] = {0, 1, 0, 0, 0x21, 0x12, 0xa4, 0x42};
    rt_bytes password = rt_bytes_of_text("secret");
    answer((rt_bytes){data, size}, password);
    rt_writer whole = {0};
    rt_write_bytes(&whole, header, sizeof header);
    rt_write_bytes(&whole, data, RT_MIN(size, RT_MAX_STUN_BYTES - sizeof header));
    rt_stun_sign(&whole, password);
    uint8_t *exact = rt_duplicate(whole.data, whole.bits / 8);
    answer((rt_bytes){exact, whole.bits / 8}, password);
    free(exact);
    free(whole.data);
    return 0;
}
