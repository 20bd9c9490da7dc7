// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The two CRCs of a packet. Both are stored little-endian. */

#include "link/crc.h"

#include <iba/packet.h>
#include <isa-l/crc.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define VCRC_SEED 0xffff

/* A CRC is linear, so the remainders of eight single bits give all others. */
#define VCRC_BIT(i, bit, remainder) (((i) >> (bit)&1) * (remainder))
#define VCRC_1(i)                                          \
	(VCRC_BIT(i, 0, 0x1ba1) ^ VCRC_BIT(i, 1, 0x3742) ^ \
	 VCRC_BIT(i, 2, 0x6e84) ^ VCRC_BIT(i, 3, 0xdd08) ^ \
	 VCRC_BIT(i, 4, 0x1a01) ^ VCRC_BIT(i, 5, 0x3402) ^ \
	 VCRC_BIT(i, 6, 0x6804) ^ VCRC_BIT(i, 7, 0xd008))
#define VCRC_4(i) VCRC_1(i), VCRC_1((i) + 1), VCRC_1((i) + 2), VCRC_1((i) + 3)
#define VCRC_16(i) VCRC_4(i), VCRC_4((i) + 4), VCRC_4((i) + 8), VCRC_4((i) + 12)
#define VCRC_64(i) \
	VCRC_16(i), VCRC_16((i) + 16), VCRC_16((i) + 32), VCRC_16((i) + 48)

/* Polynomial 0x100b, lowest bit first. */
static const u16 vcrc_table[256] = {
	VCRC_64(0),
	VCRC_64(64),
	VCRC_64(128),
	VCRC_64(192),
};

static u16 vcrc_update(u16 crc, const u8 *data, size_t len)
{
	while (len--)
		crc = crc >> 8 ^ vcrc_table[(crc ^ *data++) & 0xff];
	return crc;
}

u16 crc_vcrc_by_table(const u8 *data, size_t len)
{
	return ~vcrc_update(VCRC_SEED, data, len);
}

#ifdef __x86_64__

#define __clmul __attribute__((target("pclmul")))
#define LANE sizeof(__m128i)

/*
 * A lane moves d bits onward if its halves are multiplied by x^(d + 63) and
 * x^(d - 1), modulo the polynomial. The missing x comes from multiplying
 * numbers whose bits are in reverse order.
 */
#define FOLD_BY(first, second) \
	_mm_set_epi16((short)(second), 0, 0, 0, (short)(first), 0, 0, 0)
#define FOLD_ONE_LANE FOLD_BY(0x11d4, 0x64df)
#define FOLD_FOUR_LANES FOLD_BY(0x58e0, 0xf2d0)

static __m128i lane_at(const u8 *data, unsigned int index)
{
	return _mm_loadu_si128((const __m128i *)data + index);
}

static __clmul __m128i fold(__m128i lane, __m128i by, __m128i onto)
{
	return _mm_clmulepi64_si128(lane, by, 0x00) ^
	       _mm_clmulepi64_si128(lane, by, 0x11) ^ onto;
}

/* Folds four or more lanes into one that has the same remainder. */
static __clmul u16 vcrc_by_folding(const u8 *data, size_t len)
{
	__m128i a = lane_at(data, 0) ^ _mm_cvtsi32_si128(VCRC_SEED);
	__m128i b = lane_at(data, 1);
	__m128i c = lane_at(data, 2);
	__m128i d = lane_at(data, 3);
	const u8 *end = data + len;
	u8 folded[LANE];

	for (data += 4 * LANE; (size_t)(end - data) >= 4 * LANE;
	     data += 4 * LANE) {
		a = fold(a, FOLD_FOUR_LANES, lane_at(data, 0));
		b = fold(b, FOLD_FOUR_LANES, lane_at(data, 1));
		c = fold(c, FOLD_FOUR_LANES, lane_at(data, 2));
		d = fold(d, FOLD_FOUR_LANES, lane_at(data, 3));
	}
	a = fold(a, FOLD_ONE_LANE, b);
	a = fold(a, FOLD_ONE_LANE, c);
	a = fold(a, FOLD_ONE_LANE, d);
	for (; (size_t)(end - data) >= LANE; data += LANE)
		a = fold(a, FOLD_ONE_LANE, lane_at(data, 0));

	memcpy(folded, &a, LANE);
	return ~vcrc_update(vcrc_update(0, folded, LANE), data, end - data);
}

#endif /* __x86_64__ */

u16 crc_vcrc(const u8 *data, size_t len)
{
#ifdef __x86_64__
	if (len >= 4 * LANE && __builtin_cpu_supports("pclmul"))
		return vcrc_by_folding(data, len);
#endif
	return crc_vcrc_by_table(data, len);
}

void crc_put_vcrc(u8 *wire, size_t len)
{
	len -= IBA_VCRC_LEN;
	put_unaligned_le16(crc_vcrc(wire, len), wire + len);
}

bool crc_vcrc_ok(const u8 *wire, size_t len)
{
	len -= IBA_VCRC_LEN;
	return get_unaligned_le16(wire + len) == crc_vcrc(wire, len);
}

/* The fields that a switch or a router may change count as ones. */
static u32 icrc(const u8 *wire, size_t len)
{
	u8 masked[sizeof(struct iba_lrh) + sizeof(struct iba_grh) +
		  sizeof(struct iba_bth)];
	const struct iba_lrh *lrh = (const void *)wire;
	struct iba_grh *grh = (void *)(masked + sizeof(*lrh));
	size_t headers = sizeof(masked);
	struct iba_bth *bth;

	if (FIELD_GET(IBA_LRH_LNH, lrh->sl_lnh) == IBA_LNH_GLOBAL) {
		memcpy(masked, wire, headers);
		memset(masked, 0xff, sizeof(*lrh));
		grh->ver_class_flow |=
			cpu_to_be32(IBA_GRH_TCLASS | IBA_GRH_FLOW);
		grh->hop_limit = 0xff;
	} else {
		headers -= sizeof(*grh);
		memcpy(masked, wire, headers);
		masked[0] |= IBA_LRH_VL;
	}
	bth = (void *)(masked + headers - sizeof(*bth));
	bth->dest_qp |= cpu_to_be32(~IBA_24_BITS);

	return crc32_gzip_refl(crc32_gzip_refl(0, masked, headers),
			       wire + headers, len - headers);
}

void crc_put_icrc(u8 *wire, size_t len)
{
	len -= IBA_ICRC_LEN + IBA_VCRC_LEN;
	put_unaligned_le32(icrc(wire, len), wire + len);
}

bool crc_icrc_ok(const u8 *wire, size_t len)
{
	len -= IBA_ICRC_LEN + IBA_VCRC_LEN;
	return get_unaligned_le32(wire + len) == icrc(wire, len);
}
