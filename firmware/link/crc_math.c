// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The CRCs of any bytes, each in the way that suits the CPU. */

#include "link/crc_math.h"

#include <isa-l/crc.h>

#include "link/packet.h"

#ifdef __x86_64__
#include <cpuid.h>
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

/*
 * A multiple of a CRC's polynomial that has five terms, all powers of x^8. The
 * remainder stays the same if a byte is taken away, and added to those that lie
 * these distances further on.
 */
struct taps {
	u16 near[3];
	u16 far;
};

#define MAX_TAP 300
#define WORD sizeof(u64)
#define MAX_REST (MAX_TAP + 2 * WORD)

/* The 64th power of x^16 + x^12 + x^3 + x + 1 */
static const struct taps vcrc_taps = { { 32, 104, 120 }, 128 };
/* The 8th power of x^300 + x^155 + x^117 + x^89 + 1 */
static const struct taps crc32_taps = { { 145, 183, 211 }, MAX_TAP };

static u64 word_at(const u8 *data)
{
	u64 word;

	memcpy(&word, data, WORD);
	return word;
}

static inline void carry(u8 *to, const u8 *from, const u8 *taken,
			 const struct taps *taps)
{
	u64 word = word_at(from) ^ word_at(taken - taps->near[0]) ^
		   word_at(taken - taps->near[1]) ^
		   word_at(taken - taps->near[2]) ^ word_at(taken - taps->far);

	memcpy(to, &word, WORD);
}

static bool can_shorten(size_t len, const struct taps *taps)
{
	return len / 2 >= taps->far && len <= PACKET_MAX_WIRE;
}

/*
 * Fills @rest with a few bytes whose remainder from 0 is that of @data from
 * @seed, and returns how many.
 */
static inline size_t shorten(const u8 *data, size_t len, u32 seed,
			     const struct taps *taps, u8 rest[MAX_REST])
{
	size_t head = (len - taps->far) / WORD * WORD;
	u8 room[MAX_REST + PACKET_MAX_WIRE];
	u8 *taken = room + taps->far;

	/* These are the earlier bytes that reach the first, and no others. */
	memset(room, 0, taps->far);
	put_unaligned_le32(seed, room);
	for (size_t i = 0; i < head; i += WORD)
		carry(taken + i, data + i, taken + i, taps);

	memset(taken + head, 0, taps->far);
	memcpy(rest, data + head, len - head);
	for (size_t i = 0; i < taps->far; i += WORD)
		carry(rest + i, rest + i, taken + head + i, taps);
	return len - head;
}

__flatten u16 crc_vcrc_by_words(const u8 *data, size_t len)
{
	u8 rest[MAX_REST] = {};

	if (!can_shorten(len, &vcrc_taps))
		return crc_vcrc_by_table(data, len);
	len = shorten(data, len, VCRC_SEED, &vcrc_taps, rest);
	return ~vcrc_update(0, rest, len);
}

static u32 crc32_by_isal(u32 crc, const u8 *data, size_t len)
{
	return crc32_gzip_refl(crc, data, len);
}

/* ISA-L inverts the remainder before it starts. */
__flatten u32 crc_crc32_by_words(u32 crc, const u8 *data, size_t len)
{
	u8 rest[MAX_REST] = {};

	if (!can_shorten(len, &crc32_taps))
		return crc32_by_isal(crc, data, len);
	len = shorten(data, len, ~crc, &crc32_taps, rest);
	return crc32_by_isal(U32_MAX, rest, len);
}

void crc_append_in_turn(u8 *data, size_t len, const u8 head[CRC_HEAD])
{
	size_t first = min_t(size_t, len, CRC_HEAD);
	u32 crc = crc_crc32(0, head, first);

	put_unaligned_le32(crc_crc32(crc, data + first, len - first),
			   data + len);
	len += IBA_ICRC_LEN;
	put_unaligned_le16(crc_vcrc(data, len), data + len);
}

#ifdef __x86_64__

#define __clmul __attribute__((target("pclmul")))
#define __pair_clmul __attribute__((target("pclmul,vpclmulqdq,avx2")))
#define __wide_clmul __attribute__((target("pclmul,vpclmulqdq,avx512f")))
#define __resolver __attribute__((used, no_sanitize("address", "undefined")))
#define CPUID_HYPERVISOR 0x40000000
#define HYPERVISOR_TCG 0x54474354 /* "TCGT" */
#define LANE sizeof(__m128i)
#define BLOCK (4 * LANE)

/*
 * A lane moves d bits onward if its halves are multiplied by x^(d + 63) and
 * x^(d - 1). The missing x comes from multiplying numbers whose bits are in
 * reverse order. The factors are modulo the product of both polynomials, so one
 * pass keeps both remainders.
 */
#define FACTOR(bits) ((long long)((u64)(bits) << 16))
#define FOLD_BY(first, second) _mm_set_epi64x(FACTOR(second), FACTOR(first))
#define FOLD_ONE_LANE FOLD_BY(0xb6de7fca86d6, 0x26f115ba2fd)
#define FOLD_FOUR_LANES FOLD_BY(0xabeecde336d, 0xd4bb7a256c93)
#define FOLD_SIXTEEN_LANES FOLD_BY(0x762341f6b1c5, 0xa9edb5ce0692)

/* Leaves a lane in place for the CRC-32, and makes it nothing to the VCRC. */
#define FOR_CRC32_ALONE FOLD_BY(0xd3f53487e9b6, 0xe3b5a8e4c051)

/*
 * Fills @rest with fewer than two lanes that have both remainders of @data, and
 * returns their length. The first block has @seed added at its start, and @extra
 * at its end.
 */
typedef size_t condense_t(const u8 *data, size_t len, int seed, __m128i extra,
			  u8 *rest);

static __m128i lane_at(const u8 *data, unsigned int index)
{
	return _mm_loadu_si128((const __m128i *)data + index);
}

static __clmul __m128i fold(__m128i lane, __m128i by, __m128i onto)
{
	return _mm_clmulepi64_si128(lane, by, 0x00) ^
	       _mm_clmulepi64_si128(lane, by, 0x11) ^ onto;
}

/* Goes on from four lanes that stand for all before @data. */
static inline __clmul size_t fold_the_rest(__m128i a, __m128i b, __m128i c,
					   __m128i d, const u8 *data,
					   const u8 *end, u8 *rest)
{
	for (; (size_t)(end - data) >= BLOCK; data += BLOCK) {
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

	memcpy(rest, &a, LANE);
	memcpy(rest + LANE, data, end - data);
	return LANE + (end - data);
}

static __clmul size_t condense_lanes(const u8 *data, size_t len, int seed,
				     __m128i extra, u8 *rest)
{
	return fold_the_rest(lane_at(data, 0) ^ _mm_cvtsi32_si128(seed),
			     lane_at(data, 1), lane_at(data, 2),
			     lane_at(data, 3) ^ extra, data + BLOCK, data + len,
			     rest);
}

static __pair_clmul __m256i pair_at(const u8 *data, unsigned int index)
{
	return _mm256_loadu_si256((const __m256i *)data + index);
}

static __pair_clmul __m256i fold_pair(__m256i pair, __m256i onto)
{
	__m256i each = _mm256_broadcastsi128_si256(FOLD_FOUR_LANES);

	return _mm256_clmulepi64_epi128(pair, each, 0x00) ^
	       _mm256_clmulepi64_epi128(pair, each, 0x11) ^ onto;
}

/* The same, with two lanes to an instruction. */
static __pair_clmul size_t condense_pairs(const u8 *data, size_t len, int seed,
					  __m128i extra, u8 *rest)
{
	__m256i a = pair_at(data, 0) ^ _mm256_set_epi64x(0, 0, 0, (u32)seed);
	__m256i b = pair_at(data, 1) ^
		    _mm256_set_m128i(extra, _mm_setzero_si128());
	const u8 *end = data + len;

	for (data += BLOCK; (size_t)(end - data) >= BLOCK; data += BLOCK) {
		a = fold_pair(a, pair_at(data, 0));
		b = fold_pair(b, pair_at(data, 1));
	}
	return fold_the_rest(_mm256_extracti128_si256(a, 0),
			     _mm256_extracti128_si256(a, 1),
			     _mm256_extracti128_si256(b, 0),
			     _mm256_extracti128_si256(b, 1), data, end, rest);
}

static __wide_clmul __m512i block_at(const u8 *data, unsigned int index)
{
	return _mm512_loadu_si512(data + index * BLOCK);
}

static __wide_clmul __m512i fold_block(__m512i block, __m128i by, __m512i onto)
{
	__m512i each = _mm512_broadcast_i32x4(by);

	return _mm512_clmulepi64_epi128(block, each, 0x00) ^
	       _mm512_clmulepi64_epi128(block, each, 0x11) ^ onto;
}

/* The same, with a block to an instruction. */
static __wide_clmul size_t condense_blocks(const u8 *data, size_t len, int seed,
					   __m128i extra, u8 *rest)
{
	const u8 *end = data + len;
	__m512i a, b, c, d;

	if (len < 4 * BLOCK)
		return condense_lanes(data, len, seed, extra, rest);

	a = block_at(data, 0) ^
	    _mm512_inserti32x4(_mm512_maskz_set1_epi32(1, seed), extra, 3);
	b = block_at(data, 1);
	c = block_at(data, 2);
	d = block_at(data, 3);
	for (data += 4 * BLOCK; (size_t)(end - data) >= 4 * BLOCK;
	     data += 4 * BLOCK) {
		a = fold_block(a, FOLD_SIXTEEN_LANES, block_at(data, 0));
		b = fold_block(b, FOLD_SIXTEEN_LANES, block_at(data, 1));
		c = fold_block(c, FOLD_SIXTEEN_LANES, block_at(data, 2));
		d = fold_block(d, FOLD_SIXTEEN_LANES, block_at(data, 3));
	}
	a = fold_block(a, FOLD_FOUR_LANES, b);
	a = fold_block(a, FOLD_FOUR_LANES, c);
	a = fold_block(a, FOLD_FOUR_LANES, d);
	return fold_the_rest(_mm512_extracti32x4_epi32(a, 0),
			     _mm512_extracti32x4_epi32(a, 1),
			     _mm512_extracti32x4_epi32(a, 2),
			     _mm512_extracti32x4_epi32(a, 3), data, end, rest);
}

/* Barrett's reduction, a word at a time: x^80 over the polynomial, and that. */
static __clmul u16 vcrc_of_rest(const u8 *rest, size_t len)
{
	const __m128i by = _mm_set_epi64x(0x1a011, 0x7b347a25b4b0b111LL);
	__m128i crc = _mm_setzero_si128();

	for (; len >= WORD; len -= WORD, rest += WORD) {
		crc ^= _mm_loadl_epi64((const __m128i *)rest);
		crc = _mm_clmulepi64_si128(crc, by, 0x00);
		crc = _mm_srli_si128(_mm_clmulepi64_si128(crc, by, 0x10), WORD);
	}
	return ~vcrc_update(_mm_cvtsi128_si32(crc), rest, len);
}

static condense_t condense __attribute__((ifunc("choose_condense")));

static u16 vcrc_by_clmul(const u8 *data, size_t len)
{
	u8 rest[2 * LANE];

	if (len < BLOCK)
		return crc_vcrc_by_table(data, len);
	len = condense(data, len, VCRC_SEED, _mm_setzero_si128(), rest);
	return vcrc_of_rest(rest, len);
}

static u32 crc32_by_pairs(u32 crc, const u8 *data, size_t len)
{
	u8 rest[2 * LANE];

	if (len < 4 * BLOCK)
		return crc32_by_isal(crc, data, len);
	len = condense_pairs(data, len, (int)~crc, _mm_setzero_si128(), rest);
	return crc32_by_isal(U32_MAX, rest, len);
}

static __clmul void append_by_clmul(u8 *data, size_t len,
				    const u8 head[CRC_HEAD])
{
	u8 rest[2 * LANE + IBA_ICRC_LEN];
	__m128i unlike;
	size_t size;

	if (len < BLOCK) {
		crc_append_in_turn(data, len, head);
		return;
	}
	/* What the CRC-32 sees and the VCRC does not, the seeds included. */
	unlike = lane_at(data, 0) ^ lane_at(head, 0) ^
		 _mm_cvtsi32_si128(~VCRC_SEED);
	for (unsigned int i = 1; i < CRC_HEAD / LANE; i++)
		unlike = fold(unlike, FOLD_ONE_LANE,
			      lane_at(data, i) ^ lane_at(head, i));

	size = condense(data, len, VCRC_SEED,
			fold(unlike, FOR_CRC32_ALONE, _mm_setzero_si128()),
			rest);
	put_unaligned_le32(crc32_by_isal(U32_MAX, rest, size), rest + size);
	memcpy(data + len, rest + size, IBA_ICRC_LEN);
	put_unaligned_le16(vcrc_of_rest(rest, size + IBA_ICRC_LEN),
			   data + len + IBA_ICRC_LEN);
}

/* QEMU's TCG offers carry-less multiplication, and does it a bit at a time. */
static __resolver bool has_fast_clmul(void)
{
	u32 max_leaf, name, more, rest;

	__builtin_cpu_init();
	__cpuid(CPUID_HYPERVISOR, max_leaf, name, more, rest);
	return name != HYPERVISOR_TCG && __builtin_cpu_supports("pclmul");
}

/* The loader calls these before any library or sanitizer is ready. */
static __resolver condense_t *choose_condense(void)
{
	__builtin_cpu_init();
	if (!__builtin_cpu_supports("vpclmulqdq") ||
	    !__builtin_cpu_supports("avx2"))
		return condense_lanes;
	return __builtin_cpu_supports("avx512f") ? condense_blocks :
						   condense_pairs;
}

static __resolver typeof(crc32_by_isal) *choose_crc32(void)
{
	if (!has_fast_clmul())
		return crc_crc32_by_words;
	/* ISA-L 2.30 folds by lanes or by blocks, but not by pairs. */
	return choose_condense() == condense_pairs ? crc32_by_pairs :
						     crc32_by_isal;
}

static __resolver typeof(crc_vcrc) *choose_vcrc(void)
{
	return has_fast_clmul() ? vcrc_by_clmul : crc_vcrc_by_words;
}

static __resolver typeof(crc_append) *choose_append(void)
{
	return has_fast_clmul() ? append_by_clmul : crc_append_in_turn;
}

void crc_append(u8 *data, size_t len, const u8 head[CRC_HEAD])
	__attribute__((ifunc("choose_append")));
u16 crc_vcrc(const u8 *data, size_t len) __attribute__((ifunc("choose_vcrc")));
u32 crc_crc32(u32 crc, const u8 *data, size_t len)
	__attribute__((ifunc("choose_crc32")));

#else

void crc_append(u8 *data, size_t len, const u8 head[CRC_HEAD])
{
	crc_append_in_turn(data, len, head);
}

u32 crc_crc32(u32 crc, const u8 *data, size_t len)
{
	return crc32_by_isal(crc, data, len);
}

u16 crc_vcrc(const u8 *data, size_t len)
{
	return crc_vcrc_by_words(data, len);
}

#endif /* __x86_64__ */
