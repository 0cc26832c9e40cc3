/* Things found by a 64-bit key that no peer can choose. Each embeds an rt_indexed. */
#ifndef RT_BASE_INDEX_H
#define RT_BASE_INDEX_H

#include <stdint.h>

typedef struct rt_indexed {
    uint64_t key;
    struct rt_indexed *next;
} rt_indexed;

/* Zero is empty; release with free(index.buckets). */
typedef struct rt_index {
    rt_indexed **buckets;
    uint32_t count, bucket_count;
} rt_index;

void rt_index_add(rt_index *index, rt_indexed *item);
void rt_index_remove(rt_index *index, const rt_indexed *item);
rt_indexed *rt_index_find(const rt_index *index, uint64_t key);
/* In no order; start with NULL. */
rt_indexed *rt_index_next(const rt_index *index, const rt_indexed *after);

/* For a type that starts with its rt_indexed. The body may remove or free the item, but add none.
 */
#define RT_EACH_INDEXED(Type, item, index)                                              \
    for (Type *item = (Type *)rt_index_next((index), NULL), *item##_next;               \
         item && (item##_next = (Type *)rt_index_next((index), (rt_indexed *)item), 1); \
         item = item##_next)

#endif
