/* The STUN (RFC 8489) that an ICE-lite agent needs: reading a Binding request and answering it.
 *
 *   message    u16 type, u16 size of the attributes, the magic cookie, transaction (12), attributes
 *   attribute  u16 type, u16 size, the value, padding to 4 bytes
 *
 * All numbers are big-endian. */
#ifndef RT_RTC_STUN_H
#define RT_RTC_STUN_H

#include "base/bits.h"

enum { RT_STUN_HEADER_BYTES = 20, RT_MAX_STUN_BYTES = 1280 };

typedef enum rt_stun_attribute {
    RT_STUN_USERNAME = 0x0006,
    RT_STUN_MESSAGE_INTEGRITY = 0x0008,
    RT_STUN_XOR_MAPPED_ADDRESS = 0x0020,
    RT_STUN_PRIORITY = 0x0024,
    RT_STUN_USE_CANDIDATE = 0x0025,
    RT_STUN_FINGERPRINT = 0x8028,
} rt_stun_attribute;

typedef struct rt_stun_request {
    rt_bytes username;
    rt_bytes signed_part; /* the message up to its MESSAGE-INTEGRITY */
} rt_stun_request;

/* Borrows from `packet`. False unless it is a whole Binding request with a USERNAME, a
 * MESSAGE-INTEGRITY and a right FINGERPRINT, and no attribute that must be understood and is not.
 */
bool rt_stun_read_request(rt_bytes packet, rt_stun_request *request);
bool rt_stun_is_signed(const rt_stun_request *request, rt_bytes password);

/* Replaces what `out` holds with the success response. `remote` is a sockaddr. */
void rt_stun_write_response(rt_writer *out, const rt_stun_request *request, const void *remote,
                            rt_bytes password);
void rt_stun_write_attribute(rt_writer *out, rt_stun_attribute type, rt_bytes value);
/* Ends the message that `out` holds with MESSAGE-INTEGRITY and FINGERPRINT, and sets its size. */
void rt_stun_sign(rt_writer *out, rt_bytes password);

#endif
