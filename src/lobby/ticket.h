/* The secret that reclaims one stay in one seat. Nothing is stored: it is checked by its signature.
 *
 *   u64 room, u16 seat, u32 the stay (rt_stay_of), and 16 bytes that sign those */
#ifndef RT_LOBBY_TICKET_H
#define RT_LOBBY_TICKET_H

#include "link/noise.h"
#include "link/units.h"

typedef struct rt_claim {
    uint64_t room;
    rt_seat seat;
    uint32_t stay;
} rt_claim;

void rt_ticket_write(const uint8_t key[RT_KEY_BYTES], rt_claim claim,
                     uint8_t ticket[RT_TICKET_BYTES]);
/* False unless it was written with this key. */
bool rt_ticket_read(const uint8_t key[RT_KEY_BYTES], rt_bytes ticket, rt_claim *claim);

#endif
