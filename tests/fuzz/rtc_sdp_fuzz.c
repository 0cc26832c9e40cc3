/* The input is an offer. Nothing in it may add a line to the answer, or cut one short. */
#include "base/memory.h"
#include "rtc/candidates.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const rt_whereabouts node = {
        .port = 7666, {{"192.0.2.1", RT_SCOPE_PUBLIC}, {"10.0.0.1", RT_SCOPE_PRIVATE}}, 2};
    rt_offer offer;
    if (!rt_offer_read((rt_bytes){data, size}, &offer))
        return 0;
    rt_candidates all = rt_candidates_for(&node, &offer, 0);
    rt_writer out = {0};
    rt_answer_write(&out, &offer, &(rt_answer_desc){"ufrag", "password", offer.fingerprint, all});
    uint32_t lines = 0;
    for (size_t i = 0; i < out.bits / 8; i++) {
        bool ends_line = out.data[i] == '\r' && out.data[++i] == '\n';
        RT_ASSERT(ends_line || (out.data[i] >= ' ' && out.data[i] < 127), "the answer is not text");
        lines += ends_line;
    }
    RT_ASSERT(lines == 16 + offer.is_bundled + all.host_count * all.port_count,
              "the answer has other lines than its own");
    free(out.data);
    return 0;
}
