// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A host's memory, mapped from a file that may refuse any page with SIGBUS. */
#include "host/dma_window.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* The signal comes only from an access, so never while these change. */
static struct list windows = { &windows, &windows };
static struct sigaction former_action;
static size_t page_size;

static void dma_window_signalled(int signal, siginfo_t *info, void *context)
{
	int saved_errno = errno;
	struct dma_window *win;

	list_for_each_entry(win, &windows, link) {
		size_t offset = (u8 *)info->si_addr - win->bus.ptr;

		if (info->si_code <= 0 || offset >= win->bus.length)
			continue;
		if (mmap(win->bus.ptr + offset - offset % page_size, page_size,
			 PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
			 0) == MAP_FAILED)
			break;
		WRITE_ONCE(win->faulted, true);
		errno = saved_errno;
		return;
	}

	/* Not a card's doing: take the usual consequences. */
	sigaction(signal, &former_action, NULL);
	raise(signal);
}

static int dma_window_mmap(struct dma_window *win, int flags)
{
	void *ptr = mmap(win->bus.ptr, win->bus.length, PROT_READ | PROT_WRITE,
			 MAP_SHARED | flags, win->fd, 0);

	if (ptr == MAP_FAILED)
		return -errno;
	win->bus.ptr = ptr;
	return 0;
}

int dma_window_map(struct dma_window *win, int fd, u64 length)
{
	const struct sigaction action = { .sa_sigaction = dma_window_signalled,
					  .sa_flags = SA_SIGINFO };
	int err;

	*win = (struct dma_window){ .bus.length = length, .fd = fd };
	err = dma_window_mmap(win, 0);
	if (err)
		return err;
	if (list_empty(&windows)) {
		page_size = sysconf(_SC_PAGESIZE);
		sigaction(SIGBUS, &action, &former_action);
	}
	list_add_tail(&win->link, &windows);
	return 0;
}

void dma_window_unmap(struct dma_window *win)
{
	list_del(&win->link);
	if (list_empty(&windows))
		sigaction(SIGBUS, &former_action, NULL);
	munmap(win->bus.ptr, win->bus.length);
}

int dma_window_mend(struct dma_window *win)
{
	WRITE_ONCE(win->faulted, false);
	return dma_window_mmap(win, MAP_FIXED);
}
