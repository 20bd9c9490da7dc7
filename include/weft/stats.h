/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the transport layer counts for each port. New counters go last. */
#ifndef WEFT_STATS_H
#define WEFT_STATS_H

#define WEFT_STATS(X)                                                        \
	X(RX_SENDS, "rx_send_requests")                                      \
	X(RX_WRITES, "rx_write_requests")                                    \
	X(RX_READS, "rx_read_requests")                                      \
	X(RX_ATOMICS, "rx_atomic_requests")                                  \
	X(ACK_TIMEOUTS, "local_ack_timeouts")                                \
	X(SEQUENCE_NAKS, "sequence_naks_received")                           \
	X(IMPLIED_NAKS, "implied_naks")                                      \
	X(RNR_NAKS, "rnr_naks_received")                                     \
	X(RETRIES_EXCEEDED, "retries_exceeded")                              \
	X(RNR_RETRIES_EXCEEDED, "rnr_retries_exceeded")                      \
	X(DUPLICATES, "duplicate_requests")                                  \
	X(MIGRATIONS, "path_migrations")                                     \
	X(RESYNCS, "resyncs_received")                                       \
	X(ERROR_COMPLETIONS, "error_completions")                            \
	X(FLUSHED_COMPLETIONS, "flushed_completions")                        \
	/* Every packet that is not acted on counts in just one of these. */ \
	X(DROP_MALFORMED, "drop_malformed")                                  \
	X(DROP_NO_QP, "drop_no_such_qp")                                     \
	X(DROP_SERVICE, "drop_wrong_service")                                \
	X(DROP_STATE, "drop_wrong_state")                                    \
	X(DROP_PATH, "drop_wrong_path")                                      \
	X(DROP_PKEY, "drop_bad_pkey")                                        \
	X(DROP_QKEY, "drop_bad_qkey")                                        \
	X(DROP_NO_BUFFER, "drop_out_of_buffer")                              \
	X(DROP_SEQUENCE, "drop_out_of_sequence")                             \
	X(DROP_STALE, "drop_stale")                                          \
	X(DROP_INVALID, "drop_invalid_request")                              \
	X(DROP_ACCESS, "drop_access_error")                                  \
	X(DROP_LOCAL_ERROR, "drop_local_error")                              \
	X(DROP_NO_MEMBER, "drop_no_multicast_member")

#define WEFT_STAT_ENUM(id, name) WEFT_STAT_##id,

enum weft_stat {
	WEFT_STATS(WEFT_STAT_ENUM) WEFT_NR_STATS
};

#endif /* WEFT_STATS_H */
