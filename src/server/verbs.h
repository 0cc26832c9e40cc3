/* What an operator can ask of a node. docs/server.md lists the verbs. */
#ifndef RT_SERVER_VERBS_H
#define RT_SERVER_VERBS_H

#include "server/node.h"

#include <jansson.h>

/* One request's work. It is done when nothing is pending. */
typedef struct rt_task {
    uint64_t id;
    uint32_t pending;
    json_t *rows, *errors;
    char *report; /* JSON, or NULL */
} rt_task;

__attribute__((format(printf, 2, 3))) void rt_task_fail(rt_task *task, const char *format, ...);

typedef struct rt_verb_call {
    rt_node *node;
    rt_task *task;
    const json_t *request, *words;
} rt_verb_call;

/* "" if there is none. */
const char *rt_verb_word(const rt_verb_call *asked, size_t index);

/* verbs_bans.c */
void rt_verb_ban(const rt_verb_call *asked);
void rt_verb_unban(const rt_verb_call *asked);
void rt_verb_bans(const rt_verb_call *asked);

/* `request` may be anything, or NULL. */
void rt_run_verb(rt_node *node, rt_task *task, const json_t *request);
void rt_task_loaded(rt_node *node, rt_task *task, const rt_edition *edition, const char *failure);
void rt_task_chore_done(const rt_node *node, rt_task *task, uint64_t room, const char *failure);

#endif
