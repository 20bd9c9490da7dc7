/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Circular lists whose nodes are embedded in their entries. */
#ifndef BASE_LIST_H
#define BASE_LIST_H

#include <iba/types.h>

/* A head or a node. A node that is on no list points at itself. */
struct list {
	struct list *next;
	struct list *prev;
};

static inline void list_init(struct list *list)
{
	list->next = list;
	list->prev = list;
}

static inline bool list_empty(const struct list *head)
{
	return head->next == head;
}

static inline bool list_linked(const struct list *node)
{
	return node->next != node;
}

static inline void list_add_tail(struct list *node, struct list *head)
{
	node->next = head;
	node->prev = head->prev;
	head->prev->next = node;
	head->prev = node;
}

/* Harmless for a node that is on no list. */
static inline void list_del(struct list *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
	list_init(node);
}

/* Moves all of @from to the end of @to. */
static inline void list_splice_tail(struct list *from, struct list *to)
{
	if (list_empty(from))
		return;
	from->next->prev = to->prev;
	to->prev->next = from->next;
	from->prev->next = to;
	to->prev = from->prev;
	list_init(from);
}

#define list_first_entry(head, type, member) \
	container_of((head)->next, type, member)

#define list_next_entry(pos, member) \
	container_of((pos)->member.next, typeof(*(pos)), member)

#define list_for_each_entry(pos, head, member)                       \
	for ((pos) = list_first_entry(head, typeof(*(pos)), member); \
	     &(pos)->member != (head); (pos) = list_next_entry(pos, member))

#define list_for_each_entry_safe(pos, tmp, head, member)             \
	for ((pos) = list_first_entry(head, typeof(*(pos)), member); \
	     &(pos)->member != (head) &&                             \
	     ((tmp) = list_next_entry(pos, member), true);           \
	     (pos) = (tmp))

#endif /* BASE_LIST_H */
