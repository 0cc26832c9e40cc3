/* Sockets that cost their other end nothing to keep: those that have not spoken yet, say. There is
 * room for a quarter of the process's open files, and at most RT_MAX_IDLERS. */
#ifndef RT_NET_IDLERS_H
#define RT_NET_IDLERS_H

#include "base/tenants.h"

enum { RT_MAX_IDLERS = 8192 };

typedef struct rt_idlers {
    rt_tenants tenants;
    RT_ARRAY(rt_tenant *) by_socket;
    uint32_t most;
} rt_idlers;

uint32_t rt_most_idlers(void);

rt_idlers rt_idlers_create(void);
/* It closes none. */
void rt_idlers_free(rt_idlers *idlers);

/* Or, if it is there, makes it the newest. */
void rt_idlers_add(rt_idlers *idlers, int socket);
/* Harmless if it is not there. */
void rt_idlers_remove(rt_idlers *idlers, int socket);
bool rt_idlers_holds(const rt_idlers *idlers, int socket);

/* The socket that is first to go, or -1 if there is none. The second gives one only while there is
 * no room for more. */
int rt_idlers_first(const rt_idlers *idlers);
int rt_idlers_in_the_way(const rt_idlers *idlers);

#endif
