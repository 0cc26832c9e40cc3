/* The Dimension protocol's packets: one to a datagram, little-endian, without padding.
 *
 *   header            u32 size of all, u8 type, u64 Unix ms, u16 size of the payload
 *   0 HiServer, 1 HiClient, 2 AdiosServer
 *   3 Ping            u64 time of the echo; 0 in a probe
 *   4 CreateEntity    u32 id, f32 x, y, scale x, scale y, prefab
 *   5 DestroyEntity   u32 id
 *   6 MoveEntity      u32 id, f32 x, y, direction x, direction y
 *   7 UpdateEntity    u32 id, text
 *   8 ClientEvent     u8 kind, text
 *   9 Validation      u8 type and u64 timestamp of the packet that it acknowledges
 *   10 to 254         a numbered message's fields in order: a bool as u8, an int or an enum in the
 *                     fewest of 1, 2 or 4 bytes that hold its range, a ref as u32, any other number
 *                     as f32, and text or bytes last
 *
 * Text runs to the packet's end. */
#ifndef RT_DIALECTS_DIMENSION_PACKET_H
#define RT_DIALECTS_DIMENSION_PACKET_H

#include "dialects/dimension.h"

enum { RT_DIMENSION_HEADER_BYTES = 15, RT_DIMENSION_ROOM_COMMAND = 1 };

typedef enum rt_dimension_type {
    RT_DIMENSION_HI_SERVER,
    RT_DIMENSION_HI_CLIENT,
    RT_DIMENSION_ADIOS,
    RT_DIMENSION_PING,
    RT_DIMENSION_CREATE,
    RT_DIMENSION_DESTROY,
    RT_DIMENSION_MOVE,
    RT_DIMENSION_UPDATE,
    RT_DIMENSION_EVENT,
    RT_DIMENSION_VALIDATION,
    RT_DIMENSION_FIRST_CUSTOM,
    RT_DIMENSION_LAST_CUSTOM = 254,
} rt_dimension_type;

/* What a type lacks is zero. */
typedef struct rt_dimension_packet {
    uint8_t type;
    uint64_t stamp_ms;
    uint32_t id;
    float x, y;
    float dx, dy;      /* or a creation's scale */
    uint8_t kind;      /* an event's, or the type that is acknowledged */
    uint64_t other_ms; /* the time of an echo, or the timestamp that is acknowledged */
    rt_bytes tail;     /* text, or a custom type's payload */
} rt_dimension_packet;

/* False for one that is short, oversized or of type 255. `tail` borrows from `bytes`. */
bool rt_dimension_read(rt_bytes bytes, rt_dimension_packet *packet);
/* Replaces what `out` holds. A tail that is too long for a datagram is cut. */
rt_bytes rt_dimension_write(rt_writer *out, const rt_dimension_packet *packet);

/* Says why, if some numbered message cannot be a packet. */
rt_result rt_dimension_check_schema(const rt_schema *schema, rt_error *error);
/* False for a wrong size, a value out of range or broken text. */
bool rt_dimension_read_fields(rt_bytes payload, const rt_type *record, void *message);
/* Replaces what `out` holds. */
rt_bytes rt_dimension_write_fields(rt_writer *out, const rt_type *record, const void *message);

#endif
