/* Text that the server reads of proxies, and names and paths that rules choose. */
#include "net/address.h"
#include "server/backend.h"
#include "server/report.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = rt_duplicate(data, size);
    rt_subnet subnet;
    rt_forwarded_address(text);
    rt_origins only = {(const char *[]){"https://*.example.com"}, 1};
    RT_ASSERT(!rt_origins_allow(only, text, "") || strcasestr(text, ".example.com"),
              "another site is allowed");
    rt_origins_allow((rt_origins){(const char *[]){text}, 1}, "https://example.com", text);
    RT_ASSERT(!rt_subnet_read(text, &subnet) || subnet.bits <= 128, "a subnet has too many bits");
    RT_ASSERT(!rt_backend_path_is_safe(text) || (*text == '/' && !strcasestr(text, "%2e")),
              "a path may leave the backend");
    RT_ASSERT(!rt_is_document_name(text) || !strchr(text, '/'), "a document may leave its folder");
    free(text);
    return 0;
}
