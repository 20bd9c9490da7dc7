/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Tracepoints. A card goes by its PCI address, which it has from the start. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM weft

#if !defined(WEFT_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define WEFT_TRACE_H

#include <linux/tracepoint.h>

#include "verbs.h"

/* clang-format off */

#define WEFT_QP_CARD(qp) pci_name(to_weft_dev((qp)->ibqp.device)->pdev)

#define weft_show_state(state)						\
	__print_symbolic(state, { 0, "RESET" }, { 1, "INIT" },		\
			 { 2, "RTR" }, { 3, "RTS" }, { 4, "SQD" },	\
			 { 5, "SQE" }, { 6, "ERR" })

TRACE_EVENT(weft_cmd,
	TP_PROTO(struct weft_dev *dev, u16 opcode, u32 number, int err),
	TP_ARGS(dev, opcode, number, err),
	TP_STRUCT__entry(__string(card, pci_name(dev->pdev))
			 __field(u16, opcode)
			 __field(u32, number)
			 __field(int, err)),
	TP_fast_assign(weft_assign_str(card, pci_name(dev->pdev));
		       __entry->opcode = opcode;
		       __entry->number = number;
		       __entry->err = err;),
	TP_printk("%s opcode=%#x number=%u err=%d", __get_str(card),
		  __entry->opcode, __entry->number, __entry->err)
);

TRACE_EVENT(weft_event,
	TP_PROTO(struct weft_dev *dev, u8 type, u32 number),
	TP_ARGS(dev, type, number),
	TP_STRUCT__entry(__string(card, pci_name(dev->pdev))
			 __field(u8, type)
			 __field(u32, number)),
	TP_fast_assign(weft_assign_str(card, pci_name(dev->pdev));
		       __entry->type = type;
		       __entry->number = number;),
	TP_printk("%s type=%#x number=%u", __get_str(card), __entry->type,
		  __entry->number)
);

TRACE_EVENT(weft_doorbell,
	TP_PROTO(struct weft_dev *dev, u32 bell, bool kick),
	TP_ARGS(dev, bell, kick),
	TP_STRUCT__entry(__string(card, pci_name(dev->pdev))
			 __field(u8, kind)
			 __field(u32, number)
			 __field(bool, kick)),
	TP_fast_assign(weft_assign_str(card, pci_name(dev->pdev));
		       __entry->kind = FIELD_GET(WEFT_DOORBELL_KIND, bell);
		       __entry->number = FIELD_GET(WEFT_DOORBELL_NUMBER, bell);
		       __entry->kick = kick;),
	TP_printk("%s %s=%u kick=%d", __get_str(card),
		  __print_symbolic(__entry->kind, { 1, "qp" }, { 2, "cq" },
				   { 3, "context" }),
		  __entry->number, __entry->kick)
);

TRACE_EVENT(weft_modify_qp,
	TP_PROTO(struct weft_qp *qp, u8 from, u8 to, int mask, int err),
	TP_ARGS(qp, from, to, mask, err),
	TP_STRUCT__entry(__string(card, WEFT_QP_CARD(qp))
			 __field(u32, qpn)
			 __field(u8, from)
			 __field(u8, to)
			 __field(int, mask)
			 __field(int, err)),
	TP_fast_assign(weft_assign_str(card, WEFT_QP_CARD(qp));
		       __entry->qpn = qp->ibqp.qp_num;
		       __entry->from = from;
		       __entry->to = to;
		       __entry->mask = mask;
		       __entry->err = err;),
	TP_printk("%s qpn=%u from=%s to=%s mask=%#x err=%d", __get_str(card),
		  __entry->qpn, weft_show_state(__entry->from),
		  weft_show_state(__entry->to), __entry->mask, __entry->err)
);

TRACE_EVENT(weft_post_send,
	TP_PROTO(struct weft_qp *qp, const struct ib_send_wr *wr, u32 length),
	TP_ARGS(qp, wr, length),
	TP_STRUCT__entry(__string(card, WEFT_QP_CARD(qp))
			 __field(u32, qpn)
			 __field(u32, position)
			 __field(u32, opcode)
			 __field(u32, length)),
	TP_fast_assign(weft_assign_str(card, WEFT_QP_CARD(qp));
		       __entry->qpn = qp->ibqp.qp_num;
		       __entry->position = qp->sq.head;
		       __entry->opcode = wr->opcode;
		       __entry->length = length;),
	TP_printk("%s qpn=%u position=%u opcode=%u length=%u", __get_str(card),
		  __entry->qpn, __entry->position, __entry->opcode,
		  __entry->length)
);

TRACE_EVENT(weft_post_recv,
	TP_PROTO(struct weft_qp *qp, u32 length),
	TP_ARGS(qp, length),
	TP_STRUCT__entry(__string(card, WEFT_QP_CARD(qp))
			 __field(u32, qpn)
			 __field(u32, position)
			 __field(u32, length)),
	TP_fast_assign(weft_assign_str(card, WEFT_QP_CARD(qp));
		       __entry->qpn = qp->ibqp.qp_num;
		       __entry->position = qp->rq.head;
		       __entry->length = length;),
	TP_printk("%s qpn=%u position=%u length=%u", __get_str(card),
		  __entry->qpn, __entry->position, __entry->length)
);

TRACE_EVENT(weft_completion,
	TP_PROTO(struct weft_dev *dev, const struct ib_wc *wc),
	TP_ARGS(dev, wc),
	TP_STRUCT__entry(__string(card, pci_name(dev->pdev))
			 __field(u32, qpn)
			 __field(u32, opcode)
			 __field(u32, status)
			 __field(u32, length)),
	TP_fast_assign(weft_assign_str(card, pci_name(dev->pdev));
		       __entry->qpn = wc->qp->qp_num;
		       __entry->opcode = wc->opcode;
		       __entry->status = wc->status;
		       __entry->length = wc->byte_len;),
	TP_printk("%s qpn=%u opcode=%u status=%u length=%u", __get_str(card),
		  __entry->qpn, __entry->opcode, __entry->status,
		  __entry->length)
);

TRACE_EVENT(weft_dead,
	TP_PROTO(struct weft_dev *dev, const char *why),
	TP_ARGS(dev, why),
	TP_STRUCT__entry(__string(card, pci_name(dev->pdev))
			 __string(why, why)),
	TP_fast_assign(weft_assign_str(card, pci_name(dev->pdev));
		       weft_assign_str(why, why);),
	TP_printk("%s %s", __get_str(card), __get_str(why))
);

/* clang-format on */

#endif /* WEFT_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
