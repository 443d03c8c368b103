/* The best few of many, kept in order as they arrive. */
#pragma once

#include <stdlib.h>

struct ranked {
    float cost; /* lower is better */
    int item;
};

/* Inserts into a list of at most `most` that is sorted by cost, after those of equal cost, and drops the last
 * if there is no room. Returns the new count. */
static inline int ranking_insert(struct ranked *list, int count, int most, struct ranked entry)
{
    if (count == most && (most == 0 || list[most - 1].cost <= entry.cost))
        return count;
    int place = count < most ? count++ : most - 1;
    for (; place > 0 && list[place - 1].cost > entry.cost; place--)
        list[place] = list[place - 1];
    list[place] = entry;
    return count;
}

/* Moves the best `most` to the front, in order, and returns how many those are. */
static inline int ranking_keep(struct ranked *list, int count, int most)
{
    int kept = 0;
    for (int i = 0; i < count; i++)
        kept = ranking_insert(list, kept, most, list[i]);
    return kept;
}

/* For qsort: by cost, and then by item, so that the order is the same with every libc. */
static inline int ranked_compare(const void *a, const void *b)
{
    const struct ranked *first = a, *second = b;
    if (first->cost != second->cost)
        return first->cost < second->cost ? -1 : 1;
    return first->item - second->item;
}

/* Sorts the values, and returns the cost that `share` of them lie under. */
static inline float ranked_quantile(struct ranked *values, int count, float share)
{
    qsort(values, count, sizeof *values, ranked_compare);
    return values[(int)(share * ((float)count - 0.5F))].cost;
}
