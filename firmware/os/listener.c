// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A listening Unix socket. If it is a file, only its user can reach it. */
#include "os/listener.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define LISTENER_BACKLOG 64

/* Makes the socket's directory, and refuses one that another user owns. */
static int open_dir(struct sockaddr_un addr)
{
	const char *dir = dirname(addr.sun_path);
	struct stat st;
	int fd;

	if ((mkdir(dir, 0755) && errno != EEXIST) || lstat(dir, &st))
		return -errno;
	if (st.st_uid != geteuid() && st.st_uid != 0)
		return -EACCES;
	fd = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

static const char *file_name(const struct listener *listener)
{
	const char *slash = strrchr(listener->addr.sun_path, '/');

	return slash ? slash + 1 : listener->addr.sun_path;
}

/* The lock dies with its holder, so it tells a stale socket from a live one. */
static int take_lock(struct listener *listener)
{
	struct stat st;
	int fd;

	snprintf(listener->lock_name, sizeof(listener->lock_name), "%s.lock",
		 file_name(listener));
	for (;;) {
		fd = openat(listener->dir_fd, listener->lock_name,
			    LISTENER_LOCK_FLAGS, 0600);
		if (fd < 0)
			return -errno;
		if (flock(fd, LOCK_EX | LOCK_NB)) {
			close(fd);
			return -EADDRINUSE;
		}
		/* Its last holder may have removed it since it was opened. */
		if (fstat(fd, &st) || st.st_nlink)
			return fd;
		close(fd);
	}
}

/* Returns false if another kind of file has the name. That one stays. */
static bool remove_socket(const struct listener *listener)
{
	const char *name = file_name(listener);
	struct stat st;

	if (!fstatat(listener->dir_fd, name, &st, AT_SYMLINK_NOFOLLOW) &&
	    !S_ISSOCK(st.st_mode))
		return false;
	unlinkat(listener->dir_fd, name, 0);
	return true;
}

static int bind_socket(struct sockaddr_un addr)
{
	int fd, err;

	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return -errno;
	/* The file that bind() makes takes the socket's mode. */
	if (fchmod(fd, 0600) ||
	    bind(fd, (struct sockaddr *)&addr, sizeof(addr)) ||
	    listen(fd, LISTENER_BACKLOG)) {
		err = -errno;
		close(fd);
		return err;
	}
	return fd;
}

static void release_file(struct listener *listener)
{
	struct stat st;

	if (listener->dir_fd < 0)
		return;
	remove_socket(listener);
	/* With anything in it, it was somebody's file before it was a lock. */
	if (!fstat(listener->lock_fd, &st) && !st.st_size)
		unlinkat(listener->dir_fd, listener->lock_name, 0);
	close(listener->lock_fd);
	close(listener->dir_fd);
}

static int claim_file(struct listener *listener)
{
	listener->dir_fd = open_dir(listener->addr);
	if (listener->dir_fd < 0)
		return listener->dir_fd;
	listener->lock_fd = take_lock(listener);
	if (listener->lock_fd < 0) {
		close(listener->dir_fd);
		return listener->lock_fd;
	}
	if (remove_socket(listener))
		return 0;
	release_file(listener);
	return -EEXIST;
}

int listener_open(struct listener *listener, struct loop *loop)
{
	struct sockaddr_un addr = socket_address(listener->addr);
	int err;

	listener->dir_fd = -1;
	err = *addr.sun_path ? claim_file(listener) : 0;
	if (err)
		return err;
	listener->watch.fd = bind_socket(addr);
	if (listener->watch.fd < 0) {
		release_file(listener);
		return listener->watch.fd;
	}
	err = loop_add(loop, &listener->watch, EPOLLIN);
	if (err)
		listener_close(listener, loop);
	return err;
}

void listener_close(struct listener *listener, struct loop *loop)
{
	loop_close(loop, &listener->watch);
	release_file(listener);
}
