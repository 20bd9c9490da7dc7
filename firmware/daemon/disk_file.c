// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads and writes a TCA's file in a thread, so that the loop never waits. */
#include "daemon/disk_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "control/control.h"
#include "os/thread.h"

struct disk_file {
	struct tca_store store;
	struct loop *loop;
	struct loop_watch done_watch; /* an eventfd */
	pthread_t thread;
	int fd; /* the thread closes it */

	/* From disk_file_close() on. */
	struct list node;
	struct daemon *daemon;
	struct tca *tca;

	/*
	 * After a failed sync the kernel forgets the pages that it could not
	 * write, and the next would succeed. So all later ones fail too. Only
	 * the thread uses this.
	 */
	int sync_error;

	pthread_mutex_t lock; /* for the rest */
	pthread_cond_t wake;
	struct list queued;
	struct list done;
	bool closing;
	bool closed;
};

static int move_data(int fd, const struct tca_io *io)
{
	for (u32 moved = 0; moved < io->length;) {
		off_t offset = (off_t)(io->offset + moved);
		ssize_t n;

		if (io->kind == TCA_IO_WRITE)
			n = pwrite(fd, io->data + moved, io->length - moved,
				   offset);
		else
			n = pread(fd, io->data + moved, io->length - moved,
				  offset);
		/* Someone has cut the file short, if this is 0. */
		if (n <= 0)
			return n ? -errno : -EIO;
		moved += n;
	}
	return 0;
}

static int perform(struct disk_file *disk, const struct tca_io *io)
{
	int err = move_data(disk->fd, io);

	if (err || !io->durable || disk->store.read_only)
		return err;
	if (!disk->sync_error && fdatasync(disk->fd))
		disk->sync_error = -errno;
	return disk->sync_error;
}

static void *work(void *data)
{
	struct disk_file *disk = data;

	pthread_mutex_lock(&disk->lock);
	while (!disk->closing) {
		struct tca_io *io;

		if (list_empty(&disk->queued)) {
			pthread_cond_wait(&disk->wake, &disk->lock);
			continue;
		}
		io = list_first_entry(&disk->queued, struct tca_io, node);
		list_del(&io->node);
		pthread_mutex_unlock(&disk->lock);

		io->error = perform(disk, io);

		pthread_mutex_lock(&disk->lock);
		list_add_tail(&io->node, &disk->done);
		pthread_mutex_unlock(&disk->lock);
		eventfd_write(disk->done_watch.fd, 1);
		pthread_mutex_lock(&disk->lock);
	}
	pthread_mutex_unlock(&disk->lock);

	close(disk->fd);
	pthread_mutex_lock(&disk->lock);
	disk->closed = true;
	pthread_mutex_unlock(&disk->lock);
	eventfd_write(disk->done_watch.fd, 1);
	return NULL;
}

static void submit(struct tca_store *store, struct tca_io *io)
{
	struct disk_file *disk = container_of(store, struct disk_file, store);
	/* In virtual time a disk takes none, however slow it is. */
	bool at_once = disk->loop->driver;

	io->error = at_once ? perform(disk, io) : -ECANCELED;
	pthread_mutex_lock(&disk->lock);
	list_add_tail(&io->node, at_once ? &disk->done : &disk->queued);
	pthread_mutex_unlock(&disk->lock);
	if (at_once)
		eventfd_write(disk->done_watch.fd, 1);
	else
		pthread_cond_signal(&disk->wake);
}

/* Returns whether the thread has closed the file. */
static bool complete(struct disk_file *disk)
{
	struct tca_io *io, *next;
	struct list done;
	eventfd_t count;
	bool closed;

	eventfd_read(disk->done_watch.fd, &count);
	list_init(&done);
	pthread_mutex_lock(&disk->lock);
	list_splice_tail(&disk->done, &done);
	closed = disk->closed;
	pthread_mutex_unlock(&disk->lock);
	list_for_each_entry_safe(io, next, &done, node) {
		if (io->error && io->kind == TCA_IO_FLUSH)
			disk->store.failed = true;
		io->done(io);
	}
	return closed;
}

static void finish_closing(struct disk_file *disk)
{
	list_del(&disk->node);
	if (disk->daemon->control)
		control_release(disk->daemon->control, &disk->store, NULL);
	tca_put(disk->tca);
}

static void news_from_thread(struct loop_watch *watch, u32 events)
{
	struct disk_file *disk =
		container_of(watch, struct disk_file, done_watch);

	if (complete(disk))
		finish_closing(disk);
}

static void free_disk(struct disk_file *disk)
{
	loop_close(disk->loop, &disk->done_watch);
	free(disk);
}

static void stop_thread(struct disk_file *disk)
{
	pthread_mutex_lock(&disk->lock);
	disk->closing = true;
	pthread_mutex_unlock(&disk->lock);
	pthread_cond_signal(&disk->wake);
}

static void release(struct tca_store *store)
{
	struct disk_file *disk = container_of(store, struct disk_file, store);

	stop_thread(disk);
	pthread_join(disk->thread, NULL);
	list_splice_tail(&disk->queued, &disk->done);
	complete(disk);
	free_disk(disk);
}

const void *disk_file_close(struct daemon *daemon, struct node *node)
{
	struct disk_file *disk =
		container_of(tca_store_of(node), struct disk_file, store);

	disk->daemon = daemon;
	disk->tca = tca_get(node);
	list_add_tail(&disk->node, &daemon->closing_disks);
	stop_thread(disk);
	return &disk->store;
}

void disk_file_await_closes(struct daemon *daemon)
{
	struct disk_file *disk, *next;

	list_for_each_entry_safe(disk, next, &daemon->closing_disks, node)
		finish_closing(disk);
}

/* Returns NULL, or why not. */
static const char *claim_file(int fd)
{
	bool read_only = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY;

	if (flock(fd, LOCK_NB | (read_only ? LOCK_SH : LOCK_EX)) &&
	    errno == EWOULDBLOCK)
		return "in use by another TCA or program";
	if (lseek(fd, 0, SEEK_END) < TCA_BLOCK_SIZE)
		return "smaller than one block of 512 bytes";
	return NULL;
}

int disk_file_open_path(const char *path, const char **why)
{
	int flags = O_CLOEXEC, fd = -1;
	struct stat st;

	if (stat(path, &st)) {
		*why = errno == ENOENT ?
			       "no such file; make one with 'truncate -s 1G FILE'" :
			       strerror(errno);
		return -1;
	}
	*why = "not a file or a block device";
	if (!S_ISREG(st.st_mode) && !S_ISBLK(st.st_mode))
		return -1;
	/* This refuses a device that is mounted. */
	if (S_ISBLK(st.st_mode))
		flags |= O_EXCL;

	/* Root could write a file that its owner has made read-only. */
	errno = EACCES;
	if (st.st_mode & 0222)
		fd = open(path, flags | O_RDWR);
	if (fd < 0 && (errno == EACCES || errno == EROFS))
		fd = open(path, flags | O_RDONLY);
	*why = fd < 0 ? strerror(errno) : claim_file(fd);
	if (!*why)
		return fd;
	if (fd >= 0)
		close(fd);
	return -1;
}

/* With SIGXFSZ blocked there, a limit on file size only fails a write. */
static int start_thread(struct disk_file *disk)
{
	int err;

	disk->done_watch.fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	if (disk->done_watch.fd < 0)
		return -errno;
	err = loop_add(disk->loop, &disk->done_watch, EPOLLIN);
	return err ?: thread_start(&disk->thread, work, disk);
}

/* Takes @fd, and asks nothing of its file system. */
static struct tca_store *adopt(struct loop *loop, int fd, const char **why)
{
	struct disk_file *disk = malloc(sizeof(*disk));
	off_t size = lseek(fd, 0, SEEK_CUR);
	int err = -ENOMEM;

	if (disk) {
		*disk = (struct disk_file){
			.store = { .submit = submit, .release = release },
			.loop = loop,
			.done_watch = { .fd = -1, .fn = news_from_thread },
			.fd = fd,
			.lock = PTHREAD_MUTEX_INITIALIZER,
			.wake = PTHREAD_COND_INITIALIZER,
		};
		disk->store.nr_blocks = size / TCA_BLOCK_SIZE;
		disk->store.read_only = (fcntl(fd, F_GETFL) & O_ACCMODE) ==
					O_RDONLY;
		list_init(&disk->queued);
		list_init(&disk->done);
		err = size < TCA_BLOCK_SIZE ? -EBADF : start_thread(disk);
		if (!err)
			return &disk->store;
		free_disk(disk);
	}
	*why = strerror(-err);
	close(fd);
	return NULL;
}

struct tca_store *disk_file_open(struct loop *loop, const char *path,
				 const char **why)
{
	int fd = disk_file_open_path(path, why);

	return fd < 0 ? NULL : adopt(loop, fd, why);
}

/* Holes stay holes. Leaves @to at its end, as disk_file_open_path() does. */
static int copy_data(int from, int to)
{
	off_t size = lseek(from, 0, SEEK_END), start = 0;

	while ((start = lseek(from, start, SEEK_DATA)) >= 0)
		if (lseek(to, start, SEEK_SET) < 0 ||
		    sendfile(to, from, &start,
			     lseek(from, start, SEEK_HOLE) - start) <= 0)
			return -1;
	if (errno != ENXIO || ftruncate(to, size))
		return -1;
	return lseek(to, 0, SEEK_END) < 0 ? -1 : 0;
}

/* A copy in memory, for a run that is to leave the file as it is. */
static struct tca_store *open_copy(struct loop *loop, const char *path,
				   const char **why)
{
	struct stat st;
	int from, to;

	if (stat(path, &st) || !(st.st_mode & 0222) || access(path, W_OK))
		return disk_file_open(loop, path, why);
	*why = "only a file can be used without changing it";
	if (!S_ISREG(st.st_mode))
		return NULL;
	from = open(path, O_RDONLY | O_CLOEXEC);
	to = memfd_create("disk", MFD_CLOEXEC);
	if (from < 0 || to < 0 || copy_data(from, to)) {
		*why = strerror(errno);
		close(to);
		to = -1;
	}
	close(from);
	return to < 0 ? NULL : adopt(loop, to, why);
}

int disk_file_attach(struct daemon *daemon, struct node *node, const char *path,
		     int fd)
{
	struct tca_store *store;
	const char *why;

	if (fd >= 0) {
		store = adopt(&daemon->loop, fd, &why);
	} else if (daemon->config.discards) {
		store = open_copy(&daemon->loop, path, &why);
	} else {
		/* It may be the file of a TCA that was removed just now. */
		disk_file_await_closes(daemon);
		store = disk_file_open(&daemon->loop, path, &why);
	}
	if (!store)
		return fabric_fail(daemon->fabric, -EINVAL, "the disk %s: %s",
				   path, why);
	if (tca_create(node, store)) {
		store->release(store);
		return fabric_fail(daemon->fabric, -ENOMEM, "out of memory");
	}
	return 0;
}

int disk_file_attach_all(struct daemon *daemon, const struct topology *topo)
{
	int err = 0;

	for (u32 i = 0; i < topo->num_nodes && !err; i++) {
		const struct topo_node *spec = &topo->nodes[i];
		struct node *node = daemon->fabric->nodes[i];

		if (!spec->disk || spec->site != topo->here)
			continue;
		err = disk_file_attach(daemon, node, spec->disk, -1);
		if (!err && tca_admit_only(node, spec->initiators,
					   spec->num_initiators))
			err = fabric_fail(daemon->fabric, -ENOMEM,
					  "out of memory");
	}
	return err;
}
