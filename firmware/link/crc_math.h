/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The CRCs of any bytes. */
#ifndef LINK_CRC_MATH_H
#define LINK_CRC_MATH_H

#include <iba/types.h>

/* The VCRC's 16-bit CRC: the fastest way, and two portable ones. */
u16 crc_vcrc(const u8 *data, size_t len);
u16 crc_vcrc_by_words(const u8 *data, size_t len);
u16 crc_vcrc_by_table(const u8 *data, size_t len);

/* The ICRC's CRC-32, going on from @crc: the fastest way, and a portable one. */
u32 crc_crc32(u32 crc, const u8 *data, size_t len);
u32 crc_crc32_by_words(u32 crc, const u8 *data, size_t len);

#define CRC_HEAD 64

/*
 * Appends the CRC-32 that @data would have with @head in place of its first
 * bytes, and then the VCRC: the fastest way, and a portable one.
 */
void crc_append(u8 *data, size_t len, const u8 head[CRC_HEAD]);
void crc_append_in_turn(u8 *data, size_t len, const u8 head[CRC_HEAD]);

#endif /* LINK_CRC_MATH_H */
