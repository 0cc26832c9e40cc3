/* A browser's offer of one data channel, and the answer of an ICE-lite server (RFC 8839, 8841).
 *
 * An offer's first line is the HOST or HOST:PORT that the client has dialled; its SDP follows. The
 * offer's own candidates are never read: the client's address is where its STUN comes from. */
#ifndef RT_RTC_SDP_H
#define RT_RTC_SDP_H

#include "base/bits.h"

enum { RT_FINGERPRINT_BYTES = 32, RT_MAX_UFRAG_BYTES = 256, RT_MAX_HOST_BYTES = 253 };
enum { RT_MAX_CANDIDATE_HOSTS = 8, RT_SCTP_PORT = 5000 };

typedef struct rt_offer {
    char host[RT_MAX_HOST_BYTES + 1]; /* an IPv6 address has no brackets */
    uint16_t port;                    /* 0 if none was named */
    rt_bytes ufrag, mid;
    uint8_t fingerprint[RT_FINGERPRINT_BYTES]; /* SHA-256 of the client's certificate */
    uint16_t sctp_port;
    bool is_bundled;
} rt_offer;

/* Borrows from `text`. False if it is malformed, or offers anything but one data channel. */
bool rt_offer_read(rt_bytes text, rt_offer *offer);

/* Each host at each port, the likeliest first. */
typedef struct rt_candidates {
    const char *hosts[RT_MAX_CANDIDATE_HOSTS];
    uint16_t ports[2];
    uint32_t host_count, port_count;
} rt_candidates;

typedef struct rt_answer_desc {
    const char *ufrag, *password;
    const uint8_t *fingerprint;
    rt_candidates candidates;
} rt_answer_desc;

/* Appends the SDP. */
void rt_answer_write(rt_writer *out, const rt_offer *offer, const rt_answer_desc *answer);

#endif
