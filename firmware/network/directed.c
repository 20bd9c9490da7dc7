// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Directed routes. The hop pointer runs from 0 at the requester to the hop
 * count plus 1 at the responder, and back. A route may begin and end with a
 * part that is routed by LID, which then ends or begins at a switch.
 */

#include "network/directed.h"

static struct directed_step step(enum directed_action action, u16 where)
{
	return (struct directed_step){ action, where };
}

static bool is_returning(const struct iba_smp *smp)
{
	return be16_to_cpu(smp->hdr.status) & IBA_SMP_RETURNING;
}

/* The directed part is over, and @lid says whether anything follows. */
static struct directed_step finish(__be16 lid, bool is_switch)
{
	if (be16_to_cpu(lid) == IBA_LID_PERMISSIVE)
		return step(DIRECTED_LOCAL, 0);
	return step(is_switch ? DIRECTED_LID : DIRECTED_DROP, be16_to_cpu(lid));
}

static struct directed_step forward(struct iba_smp *smp, bool is_switch,
				    bool may_send)
{
	u8 pointer = smp->hdr.hop_pointer++;

	if (pointer == smp->hdr.hop_count)
		return finish(smp->dr_dlid, is_switch);
	return step(may_send ? DIRECTED_PORT : DIRECTED_DROP,
		    smp->initial_path[pointer + 1]);
}

static struct directed_step backward(struct iba_smp *smp, bool is_switch,
				     bool may_send)
{
	u8 pointer = --smp->hdr.hop_pointer;

	if (!pointer)
		return finish(smp->dr_slid, is_switch);
	return step(may_send ? DIRECTED_PORT : DIRECTED_DROP,
		    smp->return_path[pointer]);
}

static bool is_sound(const struct iba_smp *smp)
{
	return smp->hdr.hop_count <= IBA_SMP_MAX_HOPS &&
	       smp->hdr.hop_pointer <= smp->hdr.hop_count + 1;
}

struct directed_step directed_start(struct iba_smp *smp, bool is_switch)
{
	u8 end = smp->hdr.hop_count + 1;

	if (!is_sound(smp) ||
	    smp->hdr.hop_pointer != (is_returning(smp) ? end : 0))
		return step(DIRECTED_DROP, 0);
	return is_returning(smp) ? backward(smp, is_switch, true) :
				   forward(smp, is_switch, true);
}

struct directed_step directed_arrive(struct iba_smp *smp, bool is_switch,
				     u8 port)
{
	u8 end = smp->hdr.hop_count + 1;
	u8 pointer = smp->hdr.hop_pointer;

	if (!is_sound(smp))
		return step(DIRECTED_DROP, 0);
	if (pointer == (is_returning(smp) ? 0 : end))
		return step(DIRECTED_LOCAL, 0);
	if (is_returning(smp))
		return backward(smp, is_switch, is_switch);
	if (pointer)
		smp->return_path[pointer] = port;
	return forward(smp, is_switch, is_switch);
}
