/* What an operator is shown of a room, as JSON text. Making it runs the game's `describe`, so the
 * room must be a copy. */
#ifndef RT_SERVER_REPORT_H
#define RT_SERVER_REPORT_H

#include "room/room.h"

#include <stdio.h>

enum { RT_MAX_REPORT_BYTES = 32 << 20, RT_MAX_DOCUMENTS = 1024, RT_MAX_DOCUMENT_NAME_BYTES = 200 };

typedef enum rt_report_kind {
    RT_REPORT_STATE,     /* rt_room_json, where each seat has its `player` */
    RT_REPORT_PLAYERS,   /* [{seat, player, name}], of people */
    RT_REPORT_DOCUMENTS, /* {NAME: document} */
    RT_REPORT_DOCUMENT,  /* one, as the game wrote it */
    RT_REPORT_FILES,     /* [{name, text}] */
} rt_report_kind;

typedef enum rt_report_outcome {
    RT_REPORT_FAILED,
    RT_REPORT_MADE,
    RT_REPORT_MISSING, /* the room, or the document */
    RT_REPORT_BUSY,    /* another try may work */
} rt_report_outcome;

typedef struct rt_report_order {
    uint64_t room;
    rt_report_kind kind;
    char document[RT_MAX_DOCUMENT_NAME_BYTES + 8]; /* so long that a cut name matches none */
} rt_report_order;

/* `document` may be NULL. */
rt_report_order rt_report_order_of(uint64_t room, rt_report_kind kind, const char *document);
/* After any other outcome than MADE, `error` says why and what was written is of no use. */
rt_report_outcome rt_write_report(FILE *out, rt_room *room, const rt_report_order *order,
                                  rt_error *error);
/* Printable UTF-8 that names a file, and no other folder. */
bool rt_is_document_name(const char *name);

#endif
