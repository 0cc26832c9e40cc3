#include "lobby/ticket.h"

#include <sodium.h>

enum { CLAIM_BYTES = RT_TICKET_BYTES - RT_TAG_BYTES };

void rt_ticket_write(const uint8_t key[RT_KEY_BYTES], rt_claim claim,
                     uint8_t ticket[RT_TICKET_BYTES])
{
    memcpy(ticket, &claim.room, 8);
    memcpy(ticket + 8, &claim.seat, 2);
    memcpy(ticket + 10, &claim.stay, 4);
    rt_sign(key, 'T', (rt_bytes){ticket, CLAIM_BYTES}, ticket + CLAIM_BYTES);
}

bool rt_ticket_read(const uint8_t key[RT_KEY_BYTES], rt_bytes ticket, rt_claim *claim)
{
    rt_reader in = rt_reader_of(ticket);
    claim->room = rt_read_u64(&in);
    claim->seat = (rt_seat)rt_read_bits(&in, 16);
    claim->stay = (uint32_t)rt_read_bits(&in, 32);
    uint8_t expected[RT_TICKET_BYTES];
    rt_ticket_write(key, *claim, expected);
    return ticket.size == RT_TICKET_BYTES &&
           sodium_memcmp(expected, ticket.data, RT_TICKET_BYTES) == 0;
}
