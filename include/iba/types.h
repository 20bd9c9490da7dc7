/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The kernel's basic types and helpers, for code that also builds in user
 * space.
 */
#ifndef IBA_TYPES_H
#define IBA_TYPES_H

#ifdef __KERNEL__

#include <linux/bitfield.h>
#include <linux/bitops.h>
#include <linux/build_bug.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/types.h>
#include <linux/unaligned.h>

#else

#include <assert.h>
#include <endian.h>
#include <errno.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s8 s8;
typedef __s16 s16;
typedef __s32 s32;
typedef __s64 s64;

#define U8_MAX 0xffU
#define U16_MAX 0xffffU
#define U32_MAX 0xffffffffU
#define U64_MAX (~0ULL)

#define __packed __attribute__((__packed__))
#define __aligned(n) __attribute__((__aligned__(n)))
/* These three tell the inliner where the data path starts and ends. */
#define __cold __attribute__((__cold__, __noinline__))
#define __flatten __attribute__((__flatten__))
#define noinline __attribute__((__noinline__))
#define __maybe_unused __attribute__((__unused__))
#define __printf(fmt, args) __attribute__((__format__(printf, fmt, args)))
#define fallthrough __attribute__((__fallthrough__))
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define container_of(ptr, type, member) \
	((type *)((char *)(ptr)-offsetof(type, member)))

#define min(a, b)                      \
	({                             \
		__auto_type __a = (a); \
		__auto_type __b = (b); \
		__a < __b ? __a : __b; \
	})
#define max(a, b)                      \
	({                             \
		__auto_type __x = (a); \
		__auto_type __y = (b); \
		__x > __y ? __x : __y; \
	})
#define min_t(type, a, b) min((type)(a), (type)(b))
#define max_t(type, a, b) max((type)(a), (type)(b))
#define DIV_ROUND_UP(n, d) (((n) + (d)-1) / (d))
#define ALIGN(n, a) (DIV_ROUND_UP(n, a) * (a))

#define BIT(n) (1UL << (n))
#define BIT_ULL(n) (1ULL << (n))
#define GENMASK(high, low) ((~0UL << (low)) & (~0UL >> (63 - (high))))
#define GENMASK_ULL(high, low) ((~0ULL << (low)) & (~0ULL >> (63 - (high))))
#define FIELD_GET(mask, word) (((word) & (mask)) >> __builtin_ctzll(mask))
#define FIELD_PREP(mask, value) \
	(((u64)(value) << __builtin_ctzll(mask)) & (mask))

#define READ_ONCE(x) __atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value) __atomic_store_n(&(x), value, __ATOMIC_RELAXED)
/* No later access moves before it. */
#define smp_load_acquire(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
/* No earlier access moves after it. */
#define smp_store_release(p, value) __atomic_store_n(p, value, __ATOMIC_RELEASE)
/* Orders even a store before it with a load after it. */
#define smp_mb() __atomic_thread_fence(__ATOMIC_SEQ_CST)

#define cpu_to_be16 htobe16
#define cpu_to_be32 htobe32
#define cpu_to_be64 htobe64
#define be16_to_cpu be16toh
#define be32_to_cpu be32toh
#define be64_to_cpu be64toh
#define cpu_to_le16 htole16
#define cpu_to_le32 htole32
#define cpu_to_le64 htole64
#define le16_to_cpu le16toh
#define le32_to_cpu le32toh
#define le64_to_cpu le64toh

#define IBA_DEFINE_UNALIGNED(order, bits)                                    \
	static inline u##bits get_unaligned_##order##bits(const void *p)     \
	{                                                                    \
		u##bits raw;                                                 \
		memcpy(&raw, p, sizeof(raw));                                \
		return order##bits##_to_cpu(raw);                            \
	}                                                                    \
	static inline void put_unaligned_##order##bits(u##bits val, void *p) \
	{                                                                    \
		u##bits raw = cpu_to_##order##bits(val);                     \
		memcpy(p, &raw, sizeof(raw));                                \
	}

IBA_DEFINE_UNALIGNED(be, 16)
IBA_DEFINE_UNALIGNED(be, 32)
IBA_DEFINE_UNALIGNED(be, 64)
IBA_DEFINE_UNALIGNED(le, 16)
IBA_DEFINE_UNALIGNED(le, 32)
IBA_DEFINE_UNALIGNED(le, 64)

static inline u32 get_unaligned_be24(const void *p)
{
	const u8 *byte = p;

	return byte[0] << 16 | byte[1] << 8 | byte[2];
}

static inline void put_unaligned_be24(u32 val, void *p)
{
	u8 *byte = p;

	byte[0] = val >> 16;
	byte[1] = val >> 8;
	byte[2] = val;
}

#endif /* __KERNEL__ */

#endif /* IBA_TYPES_H */
