/* This is a circular, intrusive, doubly linked list. The same struct is the list and a member's link. A list
 * owns none of its members, and has no lock. */
#pragma once

#include "base/attributes.h"

#include <stdbool.h>

struct list {
    struct list *next;
    struct list *previous;
};

static inline void list_init(struct list *list)
{
    list->next = list;
    list->previous = list;
}

/* Given a member's link, it says whether that is in no list. */
static inline bool list_is_empty(const struct list *list)
{
    return list->next == list;
}

static inline void list_append(struct list *list, struct list *link)
{
    link->previous = list->previous;
    link->next = list;
    list->previous->next = link;
    list->previous = link;
}

static inline void list_prepend(struct list *list, struct list *link)
{
    list_append(list->next, link);
}

/* Does nothing to a link that is in no list. */
static inline void list_remove(struct list *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    list_init(link);
}

/* Moves every member of `from` to the end of `to`. */
static inline void list_move_all(struct list *to, struct list *from)
{
    if (list_is_empty(from))
        return;
    from->next->previous = to->previous;
    from->previous->next = to;
    to->previous->next = from->next;
    to->previous = from->previous;
    list_init(from);
}

static inline void *list_member(const struct list *list, struct list *link, size_t link_offset)
{
    return link == list ? NULL : (char *)link - link_offset;
}

/* The first member, or NULL. */
#define LIST_HEAD_OF(list, type, member) ((type *)list_member(list, (list)->next, offsetof(type, member)))

/* The member after `item`, or NULL. */
#define LIST_AFTER(list, item, type, member)                                                                 \
    ((item) == NULL ? NULL : (type *)list_member(list, (item)->member.next, offsetof(type, member)))

/* Visits each member as `item`. The body may remove or free `item`, and no other member. */
#define LIST_EACH(item, list, type, member)                                                                  \
    for (type *item = LIST_HEAD_OF(list, type, member), *item##_next = LIST_AFTER(list, item, type, member); \
         (item) != NULL; (item) = item##_next, item##_next = LIST_AFTER(list, item, type, member))
