// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A TCP socket that does not block, plain or under TLS 1.3 with a shared key. */
#include "sites/stream.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#define CIPHER "TLS_AES_128_GCM_SHA256"
#define READ_AHEAD (128UL << 10)

static const u8 cipher_id[] = { 0x13, 0x01 };
static const u8 identity[] = { 'w', 'e', 'f', 't' };

static SSL_SESSION *make_session(SSL *tls)
{
	const u8 *key = SSL_CTX_get_app_data(SSL_get_SSL_CTX(tls));
	const SSL_CIPHER *cipher = SSL_CIPHER_find(tls, cipher_id);
	SSL_SESSION *session = SSL_SESSION_new();

	if (session && cipher &&
	    SSL_SESSION_set1_master_key(session, key, KEY_SIZE) &&
	    SSL_SESSION_set_cipher(session, cipher) &&
	    SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION))
		return session;
	SSL_SESSION_free(session);
	return NULL;
}

static int offer_key(SSL *tls, const EVP_MD *digest, const u8 **id, size_t *len,
		     SSL_SESSION **session)
{
	*id = identity;
	*len = sizeof(identity);
	*session = make_session(tls);
	return !!*session;
}

static int find_key(SSL *tls, const u8 *id, size_t len, SSL_SESSION **session)
{
	*session = NULL;
	if (len == sizeof(identity) && !memcmp(id, identity, len))
		*session = make_session(tls);
	return !!*session;
}

SSL_CTX *stream_tls_create(const u8 key[KEY_SIZE])
{
	SSL_CTX *tls = SSL_CTX_new(TLS_method());

	if (!tls || !SSL_CTX_set_min_proto_version(tls, TLS1_3_VERSION) ||
	    !SSL_CTX_set_ciphersuites(tls, CIPHER) ||
	    !SSL_CTX_set_num_tickets(tls, 0) ||
	    !SSL_CTX_set_app_data(tls, (void *)key)) {
		SSL_CTX_free(tls);
		return NULL;
	}
	SSL_CTX_set_psk_use_session_callback(tls, offer_key);
	SSL_CTX_set_psk_find_session_callback(tls, find_key);
	SSL_CTX_set_session_cache_mode(tls, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_options(tls, SSL_OP_IGNORE_UNEXPECTED_EOF);
	SSL_CTX_set_mode(tls, SSL_MODE_ENABLE_PARTIAL_WRITE |
				      SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
	/* A flood of records without data must not keep the loop in a read. */
	SSL_CTX_clear_mode(tls, SSL_MODE_AUTO_RETRY);
	SSL_CTX_set_read_ahead(tls, 1);
	SSL_CTX_set_default_read_buffer_len(tls, READ_AHEAD);
	return tls;
}

int stream_start(struct stream *stream, int fd, SSL_CTX *tls, bool caller)
{
	const int on = 1;

	*stream = (struct stream){ .fd = fd };
	/* The trunk has gathered what there is. */
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	if (!tls)
		return 0;
	stream->tls = SSL_new(tls);
	if (!stream->tls || !SSL_set_fd(stream->tls, fd))
		return -ENOMEM;
	if (!caller) {
		SSL_set_accept_state(stream->tls);
		return 0;
	}
	/* No authority is trusted, so no certificate can replace the key. */
	SSL_set_verify(stream->tls, SSL_VERIFY_PEER, NULL);
	SSL_set_connect_state(stream->tls);
	return 0;
}

void stream_end(struct stream *stream)
{
	SSL_free(stream->tls);
	stream->tls = NULL;
}

static int fail(struct stream *stream, const char *why)
{
	stream->error = why;
	return -EIO;
}

/* @err is an errno, or 0 for the end of the stream. */
static int fail_socket(struct stream *stream, int err)
{
	if (err == EAGAIN || err == EINTR)
		return -EAGAIN;
	if (!err || err == ECONNRESET || err == EPIPE)
		return fail(stream, "it closed the connection");
	return fail(stream, strerror(err));
}

static const char *explain_tls(unsigned long error)
{
	switch (ERR_GET_REASON(error)) {
	case SSL_R_WRONG_VERSION_NUMBER:
		return "this site has a key, and it has no --key";
	case SSL_R_BINDER_DOES_NOT_VERIFY:
	case SSL_R_SSLV3_ALERT_ILLEGAL_PARAMETER:
	case SSL_R_TLSV1_ALERT_DECRYPT_ERROR:
		return "its key differs from this site's";
	default:
		return ERR_reason_error_string(error) ?: "TLS failed";
	}
}

static int fail_tls(struct stream *stream)
{
	int err = errno, kind = SSL_get_error(stream->tls, 0);
	unsigned long error = ERR_get_error();

	ERR_clear_error();
	stream->wants_write = kind == SSL_ERROR_WANT_WRITE;
	if (kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_WANT_WRITE)
		return -EAGAIN;
	if (kind == SSL_ERROR_SSL)
		return fail(stream, explain_tls(error));
	return fail_socket(
		stream, kind == SSL_ERROR_SYSCALL && err != EAGAIN ? err : 0);
}

int stream_handshake(struct stream *stream)
{
	if (!stream->tls)
		return 0;
	ERR_clear_error();
	if (SSL_do_handshake(stream->tls) != 1)
		return fail_tls(stream);
	stream->wants_write = false;
	return SSL_session_reused(stream->tls) ?
		       0 :
		       fail(stream, "it has not shown the key");
}

static ssize_t read_tls(struct stream *stream, u8 *data, size_t len)
{
	size_t done = 0, part;

	/* Each call gives one record. */
	while (done < len) {
		if (!SSL_read_ex(stream->tls, data + done, len - done, &part)) {
			int err = fail_tls(stream);

			return done ? (ssize_t)done : err;
		}
		done += part;
		if (!SSL_has_pending(stream->tls))
			break;
	}
	return (ssize_t)done;
}

ssize_t stream_read(struct stream *stream, void *data, size_t len)
{
	ssize_t done;

	stream->wants_write = false;
	if (stream->tls)
		return read_tls(stream, data, len);
	done = recv(stream->fd, data, len, 0);
	return done > 0 ? done : fail_socket(stream, done ? errno : 0);
}

static ssize_t write_records(struct stream *stream, const u8 *data, size_t len)
{
	size_t done = 0, part;

	while (done < len) {
		if (!SSL_write_ex(stream->tls, data + done, len - done,
				  &part)) {
			int err = fail_tls(stream);

			return done ? (ssize_t)done : err;
		}
		done += part;
	}
	return (ssize_t)done;
}

static void set_cork(const struct stream *stream, int on)
{
	setsockopt(stream->fd, IPPROTO_TCP, TCP_CORK, &on, sizeof(on));
}

/* Each record is a system call, but need not be a segment and a wake-up. */
static ssize_t write_tls(struct stream *stream, const u8 *data, size_t len)
{
	ssize_t done;

	if (len <= SSL3_RT_MAX_PLAIN_LENGTH)
		return write_records(stream, data, len);
	set_cork(stream, true);
	done = write_records(stream, data, len);
	set_cork(stream, false);
	return done;
}

ssize_t stream_write(struct stream *stream, const void *data, size_t len)
{
	ssize_t done;

	if (stream->tls)
		return write_tls(stream, data, len);
	done = send(stream->fd, data, len, MSG_NOSIGNAL);
	return done < 0 ? fail_socket(stream, errno) : done;
}

bool stream_has_more(const struct stream *stream)
{
	return stream->tls && SSL_has_pending(stream->tls);
}
