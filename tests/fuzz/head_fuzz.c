/* The first bytes of a TCP connection. */
#include "base/memory.h"
#include "server/request_head.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    rt_request_head head = rt_request_head_of((rt_bytes){data, size});
    RT_ASSERT(!head.is_websocket || (head.is_whole && memcmp(data, "GET /connect", 12) == 0),
              "a worker is given another request than a WebSocket's");
    RT_ASSERT(head.place == 0 || head.is_websocket, "a place is a WebSocket's");
    rt_request_head earlier = rt_request_head_of((rt_bytes){data, size / 2});
    RT_ASSERT(!earlier.is_whole || (head.is_whole && head.is_websocket == earlier.is_websocket &&
                                    head.place == earlier.place),
              "where a connection goes depends on how its bytes were split");
    return 0;
}
