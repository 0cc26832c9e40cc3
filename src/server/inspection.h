/* Reports on running rooms. A scratch process makes each from the worker's vault, so that neither
 * the worker nor the supervisor waits for it or runs any of it. */
#ifndef RT_SERVER_INSPECTION_H
#define RT_SERVER_INSPECTION_H

#include "server/node.h"
#include "server/report.h"

/* `text` is the report, or else a sentence. Release it with free(). */
typedef void rt_report_handler(rt_node *node, uint64_t asker, rt_report_outcome outcome,
                               char *text);

/* `done` is called once, perhaps before this returns. Two run at a time, each for ten times the
 * limit of a callback; beyond 16 in all, the outcome is BUSY. */
void rt_inspect(rt_node *node, rt_report_order order, rt_report_handler *done, uint64_t asker);
void rt_end_inspection(rt_node *node, int ended);
void rt_look_at_inspections(rt_node *node);
/* Without a word to those who asked. */
void rt_free_inspections(rt_node *node);

#endif
