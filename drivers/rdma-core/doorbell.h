/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The host's half of the protocol in <weft/doorbell.h>. */
#ifndef WEFT_PROVIDER_DOORBELL_H
#define WEFT_PROVIDER_DOORBELL_H

#include "weft.h"

static inline void weft_bell_init(struct weft_bell *bell,
				  enum weft_doorbell_kind kind, u32 number)
{
	bell->entry = cpu_to_le32(FIELD_PREP(WEFT_DOORBELL_KIND, kind) |
				  FIELD_PREP(WEFT_DOORBELL_NUMBER, number));
}

static inline u32 weft_bells_consumed(struct weft_doorbell_page *page)
{
	/* The card has read the entries before this one, so they are free. */
	return le32_to_cpu(smp_load_acquire(&page->consumer));
}

/* Comparing the entry makes a stale position harmless, however old it is. */
static inline bool weft_bell_pending(struct weft_doorbell_page *page,
				     struct weft_bell *bell)
{
	u32 consumer = weft_bells_consumed(page);
	/* Pairs with weft_bell_queue(), perhaps in another thread. */
	u32 producer = le32_to_cpu(smp_load_acquire(&page->producer));
	u32 position = READ_ONCE(bell->position);

	return position - consumer < producer - consumer &&
	       READ_ONCE(page->entries[position % WEFT_DOORBELL_ENTRIES]) ==
		       bell->entry;
}

static inline void weft_bell_queue(struct weft_context *ctx,
				   struct weft_bell *bell)
{
	struct weft_doorbell_page *page = ctx->doorbells;
	u32 producer, consumer;

	weft_lock(&ctx->doorbell_lock);
	producer = le32_to_cpu(page->producer);
	consumer = weft_bells_consumed(page);
	if (likely(producer - consumer < WEFT_DOORBELL_ENTRIES)) {
		WRITE_ONCE(page->entries[producer % WEFT_DOORBELL_ENTRIES],
			   bell->entry);
		WRITE_ONCE(bell->position, producer);
		/* The card may read the entry from here on. */
		smp_store_release(&page->producer, cpu_to_le32(producer + 1));
	} else {
		WRITE_ONCE(page->overflows,
			   cpu_to_le32(le32_to_cpu(page->overflows) + 1));
	}
	weft_unlock(&ctx->doorbell_lock);
}

/*
 * Call this once the queue's record is stored, and with no lock held: a kick
 * may hand the processor to the firmware.
 */
static inline void weft_ring(struct weft_context *ctx, struct weft_bell *bell)
{
	struct weft_doorbell_page *page = ctx->doorbells;
	u32 asleep;

	/* Pairs with the card's barrier after it stores @consumer. */
	smp_mb();
	if (!weft_bell_pending(page, bell)) {
		weft_bell_queue(ctx, bell);
		/* Pairs with the card's barrier after it stores @asleep. */
		smp_mb();
	}

	asleep = READ_ONCE(page->asleep);
	if (unlikely(asleep) && asleep != READ_ONCE(ctx->kicked)) {
		WRITE_ONCE(ctx->kicked, asleep);
		weft_kick(ctx);
	}
}

#endif /* WEFT_PROVIDER_DOORBELL_H */
