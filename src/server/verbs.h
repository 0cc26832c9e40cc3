/* What an operator can ask of a node, by its socket or over HTTP. docs/dashboard.md lists the
 * verbs. */
#ifndef RT_SERVER_VERBS_H
#define RT_SERVER_VERBS_H

#include "server/node.h"

#include <jansson.h>

/* One request's work. It is done when nothing is pending. */
typedef struct rt_task {
    uint64_t id;
    uint32_t pending;
    bool is_remote; /* it came over HTTP, so it may not name the machine's files */
    json_t *rows, *errors;
    uint64_t total; /* of which the rows are a part; 0 if they are all */
    char *report;   /* JSON, or NULL */
} rt_task;

__attribute__((format(printf, 2, 3))) void rt_task_fail(rt_task *task, const char *format, ...);

/* The options have been checked. Each is "" or 0 if it was not given. */
typedef struct rt_verb_call {
    rt_node *node;
    rt_task *task;
    const json_t *words;
    const char *reason, *find, *sort;
    uint32_t seconds, skip, count;
} rt_verb_call;

typedef void rt_verb(const rt_verb_call *asked);

/* "" if there is none. */
const char *rt_verb_word(const rt_verb_call *asked, size_t index);
/* Complains, and gives NULL, if the word names none. */
rt_lobby_room *rt_verb_room(const rt_verb_call *asked, size_t index);

/* verbs_bans.c */
rt_verb rt_verb_ban, rt_verb_unban, rt_verb_bans;

/* verbs_lists.c */
rt_verb rt_verb_rooms, rt_verb_workers, rt_verb_nodes, rt_verb_games;
/* Of `total` things, the end of those that a verb's `skip` and `count` ask for. */
uint32_t rt_page_end(rt_task *task, uint32_t skip, uint32_t count, uint32_t total);
/* `note` may be NULL. */
void rt_add_room_row(rt_task *task, const rt_lobby_room *room, const char *note);
json_t *rt_join_code_json(uint64_t room);

/* verbs_replays.c */
rt_verb rt_verb_replays;
bool rt_is_replay_name(const char *name);
typedef RT_ARRAY(struct rt_replay_scan) rt_replay_scans;
/* Gives when it must next be called. */
uint64_t rt_run_replay_scans(rt_node *node);
void rt_replay_scans_free(rt_replay_scans *scans);

/* verbs_schema.c */
rt_verb rt_verb_schema;

/* verbs_surveys.c: the verbs that wait for workers */
rt_verb rt_verb_connections, rt_verb_bandwidth;
typedef struct rt_surveys {
    RT_ARRAY(struct rt_survey) open;
    uint64_t last_key;
} rt_surveys;
/* Gives when it must next be called. */
uint64_t rt_run_surveys(rt_node *node);
void rt_surveys_free(rt_surveys *surveys);

/* vitals.c: the node's figures for each second of late */
rt_verb rt_verb_stats;
typedef struct rt_vitals rt_vitals;
/* Release with free(). */
rt_vitals *rt_vitals_create(void);
/* Gives when it must next be called. */
uint64_t rt_run_vitals(rt_node *node);
/* Of one core, from 0 to 1. */
double rt_worker_load(const rt_node *node, uint32_t route);

/* admin.c */
rt_surveys *rt_admin_surveys(const rt_node *node);
rt_replay_scans *rt_admin_replay_scans(const rt_node *node);
rt_vitals *rt_admin_vitals(const rt_node *node);
/* Answers the HTTP request when the verb is done. */
void rt_admin_call(rt_node *node, uint64_t http_request, const json_t *request);

/* `request` may be anything, or NULL. */
void rt_run_verb(rt_node *node, rt_task *task, const json_t *request);
void rt_task_loaded(rt_node *node, rt_task *task, const rt_edition *edition, const char *failure);
void rt_task_chore_done(const rt_node *node, rt_task *task, uint64_t room, const char *failure);

#endif
