/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The invariant CRC (ICRC) and the variant CRC (VCRC). */
#ifndef LINK_CRC_H
#define LINK_CRC_H

#include <iba/types.h>

/*
 * These take a whole packet, from the LRH through the VCRC. The ICRC needs one
 * that is long enough for the headers that its LRH announces.
 */
void crc_put_both(u8 *wire, size_t len);
bool crc_icrc_ok(const u8 *wire, size_t len);
void crc_put_vcrc(u8 *wire, size_t len);
bool crc_vcrc_ok(const u8 *wire, size_t len);

#endif /* LINK_CRC_H */
