// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads and writes a manager's subscriptions, as JSON. */
#include "os/management/subscription_file.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <jansson.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/scan.h"
#include "managers/classes.h"
#include "os/text_file.h"

#define FORMAT_NAME "weft-subscriptions"
#define SUFFIX_ROOM 8

static __printf(2, 3) int fail(struct subscription_file *file, const char *fmt,
			       ...)
{
	size_t len =
		snprintf(file->error, sizeof(file->error), "%s: ", file->path);
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(file->error + len, sizeof(file->error) - len, fmt, ap);
	va_end(ap);
	return -EIO;
}

static json_t *pack_subscription(const struct mgr_subscriber *subscriber,
				 const struct mgr_filter *filter)
{
	const struct mgr_address *address = &subscriber->address;
	int index = mgr_class_by_manager(subscriber->mgmt_class);
	char gid[INET6_ADDRSTRLEN];

	inet_ntop(AF_INET6, &filter->gid, gid, sizeof(gid));
	return json_pack("{ss si si si si ss si si sb si si si}", "class",
			 mgr_classes[index].name, "lid", address->lid, "qp",
			 address->qp, "pkey", address->pkey, "sl", address->sl,
			 "gid", gid, "lid_begin", filter->lid_begin, "lid_end",
			 filter->lid_end, "generic", filter->generic, "type",
			 filter->type, "trap", filter->trap_number, "producer",
			 filter->producer);
}

/* One subscription a line, so that memory does not grow with their number. */
static bool write_all(FILE *out, struct mgr_forwarder *forwarder)
{
	struct mgr_subscriber *subscriber;
	const char *separator = "\n";

	fprintf(out,
		"{\"format\": \"%s\", \"version\": %d, \"subscriptions\": [",
		FORMAT_NAME, SUBSCRIPTION_FILE_VERSION);
	list_for_each_entry(subscriber, &forwarder->subscribers, node) {
		for (unsigned int i = 0; i < subscriber->nr_filters; i++) {
			json_t *entry = pack_subscription(
				subscriber, &subscriber->filters[i]);
			int err;

			fputs(separator, out);
			err = json_dumpf(entry, out, 0);
			json_decref(entry);
			if (err)
				return false;
			separator = ",\n";
		}
	}
	fputs("\n]}\n", out);
	return !fflush(out) && !ferror(out) && !fsync(fileno(out));
}

static bool sync_directory(const char *path)
{
	char copy[PATH_MAX];
	bool synced;
	int fd;

	snprintf(copy, sizeof(copy), "%s", path);
	fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return false;
	/* Some file systems cannot, and need not, sync a directory. */
	synced = !fsync(fd) || errno == EINVAL;
	close(fd);
	return synced;
}

int subscription_file_save(struct subscription_file *file,
			   struct mgr_forwarder *forwarder)
{
	char temporary[PATH_MAX + SUFFIX_ROOM];
	bool written;
	FILE *out;
	int cause;

	snprintf(temporary, sizeof(temporary), "%s.new", file->path);
	out = fopen(temporary, "we");
	if (!out)
		return fail(file, "cannot write: %s", strerror(errno));
	written = write_all(out, forwarder) && !rename(temporary, file->path) &&
		  sync_directory(file->path);
	cause = errno;
	fclose(out);
	if (written)
		return 0;
	unlink(temporary);
	return fail(file, "cannot write: %s", strerror(cause));
}

/* Clears @valid unless the member is a number from 0 to @most. */
static u32 member(const json_t *entry, const char *key, u32 most, bool *valid)
{
	const json_t *value = json_object_get(entry, key);
	json_int_t number = json_integer_value(value);

	if (!json_is_integer(value) || number < 0 || number > most)
		*valid = false;
	return (u32)number;
}

static int restore(struct mgr_forwarder *forwarder, json_t *entry)
{
	struct iba_inform_info info = {};
	struct mgr_address address;
	struct mgr_filter filter;
	const char *name, *gid;
	bool valid = true;
	int generic, index;

	if (json_unpack(entry, "{ss ss sb}", "class", &name, "gid", &gid,
			"generic", &generic) ||
	    inet_pton(AF_INET6, gid, &filter.gid) != 1)
		return -EINVAL;
	index = mgr_class_by_name(name);
	address.lid = member(entry, "lid", IBA_LID_MULTICAST_BASE - 1, &valid);
	address.qp = member(entry, "qp", IBA_24_BITS, &valid);
	address.pkey = member(entry, "pkey", U16_MAX, &valid);
	address.sl = member(entry, "sl", IBA_NR_SLS - 1, &valid);
	filter.lid_begin = member(entry, "lid_begin", U16_MAX, &valid);
	filter.lid_end = member(entry, "lid_end", U16_MAX, &valid);
	filter.type = member(entry, "type", U16_MAX, &valid);
	filter.trap_number = member(entry, "trap", U16_MAX, &valid);
	filter.producer = member(entry, "producer", IBA_24_BITS, &valid);
	filter.generic = generic;

	mgr_filter_encode(&filter, &info);
	if (!valid || index <= MGR_SUBNET || mgr_filter_decode(&filter, &info))
		return -EINVAL;
	return mgr_forwarder_restore(
		forwarder, mgr_classes[index].manager_class, &address, &filter);
}

static int restore_all(struct subscription_file *file, json_t *root,
		       struct mgr_forwarder *forwarder)
{
	json_t *entries = json_object_get(root, "subscriptions"), *entry;
	json_int_t version;
	const char *format;
	size_t i;

	if (json_unpack(root, "{ss sI}", "format", &format, "version",
			&version) ||
	    strcmp(format, FORMAT_NAME) != 0)
		return fail(file, "not a subscriptions file");
	if (version != SUBSCRIPTION_FILE_VERSION)
		return fail(file, "has version %lld, and this release reads %d",
			    version, SUBSCRIPTION_FILE_VERSION);
	if (!json_is_array(entries))
		return fail(file, "has no list of subscriptions");
	json_array_foreach(entries, i, entry) {
		int err = restore(forwarder, entry);

		if (err)
			return fail(file, "subscription %zu %s", i + 1,
				    err == -EINVAL ? "is not valid" :
						     "is over the limit");
	}
	return 0;
}

static int parse(struct subscription_file *file, struct span text,
		 struct mgr_forwarder *forwarder)
{
	json_error_t error;
	json_t *root;
	int err;

	/* An editor may have put a byte order mark before the first line. */
	scan_done(&text);
	root = json_loadb(text.pos, span_len(text), 0, &error);
	if (!root)
		return fail(file, "line %d: %s", error.line, error.text);
	err = restore_all(file, root, forwarder);
	json_decref(root);
	return err;
}

static int load(struct subscription_file *file, struct mgr_forwarder *forwarder)
{
	struct text_file text = {};
	struct stat st;
	int err;

	/* Writing it now shows at once a place that cannot be written to. */
	if (stat(file->path, &st) || !st.st_size)
		return subscription_file_save(file, forwarder);
	err = text_file_read(&text, file->path, SUBSCRIPTION_FILE_MAX_SIZE);
	if (err == -EFBIG)
		err = fail(file, "larger than the limit of %ld MiB",
			   SUBSCRIPTION_FILE_MAX_SIZE >> 20);
	else if (err)
		err = fail(file, "cannot read: %s", text_file_error(err));
	else
		err = parse(file,
			    (struct span){ text.data, text.data + text.len },
			    forwarder);
	free(text.data);
	return err;
}

static void choose_path(struct subscription_file *file, u64 guid)
{
	const char *state = getenv("XDG_STATE_HOME"), *below = "";
	char *slash = file->path;

	if (!state || !*state) {
		state = geteuid() ? getenv("HOME") : NULL;
		below = state ? "/.local/state" : "/var/lib";
	}
	snprintf(file->path, sizeof(file->path),
		 "%s%s/weft/subscriptions-%016llx.json", state ? state : "",
		 below, guid);
	while ((slash = strchr(slash + 1, '/'))) {
		*slash = 0;
		mkdir(file->path, 0755);
		*slash = '/';
	}
}

/* The lock is a file of its own, since each save replaces the other. */
static int take_lock(struct subscription_file *file)
{
	char path[PATH_MAX + SUFFIX_ROOM];

	snprintf(path, sizeof(path), "%s.lock", file->path);
	file->lock_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (file->lock_fd < 0)
		return fail(file, "cannot write: %s", strerror(errno));
	if (flock(file->lock_fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return fail(file, "in use by another 'weft manage'");
	return 0;
}

int subscription_file_open(struct subscription_file *file, const char *path,
			   struct mgr_forwarder *forwarder)
{
	struct stat st;
	int err;

	file->lock_fd = -1;
	if (!path)
		choose_path(file, be64_to_cpu(forwarder->port->gid.guid));
	else if (!realpath(path, file->path))
		snprintf(file->path, sizeof(file->path), "%s", path);
	if (!stat(file->path, &st) && !S_ISREG(st.st_mode))
		return fail(file, "not a regular file");

	err = take_lock(file);
	if (!err)
		err = load(file, forwarder);
	if (err)
		subscription_file_close(file);
	return err;
}

void subscription_file_close(struct subscription_file *file)
{
	if (file->lock_fd >= 0)
		close(file->lock_fd);
	file->lock_fd = -1;
}
