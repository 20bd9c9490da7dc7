/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A TCP socket that does not block, plain or under TLS 1.3 with a shared key. */
#ifndef SITES_STREAM_H
#define SITES_STREAM_H

#include <openssl/types.h>
#include <sys/types.h>

#include "sites/key.h"

struct stream {
	int fd; /* the caller's to close */
	SSL *tls; /* or NULL */
	bool wants_write; /* the last -EAGAIN was for lack of room */
	const char *error; /* why the last call failed */
};

/* For SSL_CTX_free(), or NULL for lack of memory. @key must outlast it. */
SSL_CTX *stream_tls_create(const u8 key[KEY_SIZE]);

/* @tls may be NULL. */
int stream_start(struct stream *stream, int fd, SSL_CTX *tls, bool caller);
void stream_end(struct stream *stream);

/* These return -EAGAIN, or -EIO also at the end of the stream. */
int stream_handshake(struct stream *stream);
ssize_t stream_read(struct stream *stream, void *data, size_t len);
/* After -EAGAIN, pass at least the same bytes again. */
ssize_t stream_write(struct stream *stream, const void *data, size_t len);

/* Whether there may be more to read, though the socket has nothing. */
bool stream_has_more(const struct stream *stream);

#endif /* SITES_STREAM_H */
