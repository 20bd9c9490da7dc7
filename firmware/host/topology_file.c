// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Brings a topology's text in from files. */
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fabric/topology/build.h"
#include "host/topology_file.h"

#define FIRST_READ (64 * 1024UL)

struct file {
	struct file *next;
	char *name;
	char *data;
	size_t len;
};

/* The reader points into the files' text, so all stay until it is done. */
struct loader {
	struct file *files;
	size_t room;
	unsigned int count;
};

static bool is_utf16(const struct file *file)
{
	return file->len >= 2 && (!memcmp(file->data, "\xff\xfe", 2) ||
				  !memcmp(file->data, "\xfe\xff", 2));
}

/* PowerShell redirects output as UTF-16. */
static int convert_utf16(struct file *file)
{
	size_t in_left = file->len, size = 2 * file->len, out_left = size;
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	char *in = file->data, *text, *out;
	int err = 0;

	if ((intptr_t)converter == -1)
		return -errno;
	text = malloc(size);
	out = text;
	if (!text ||
	    iconv(converter, &in, &in_left, &out, &out_left) == (size_t)-1)
		err = text ? -EILSEQ : -ENOMEM;
	iconv_close(converter);
	free(file->data);
	file->data = text;
	file->len = size - out_left;
	return err;
}

static int read_all(int fd, struct file *file, size_t limit)
{
	size_t size = 0;
	struct stat st;

	if (fstat(fd, &st))
		return -errno;
	if ((size_t)st.st_size > limit)
		return -EFBIG;
	for (;;) {
		ssize_t got;

		if (file->len == size) {
			char *data;

			size = size ? min(2 * size, limit + 1) :
				      st.st_size + FIRST_READ;
			data = realloc(file->data, size);
			if (!data)
				return -ENOMEM;
			file->data = data;
		}
		got = read(fd, file->data + file->len, size - file->len);
		if (got < 0 && errno == EINTR)
			continue;
		if (got <= 0)
			return got ? -errno : 0;
		file->len += got;
		if (file->len > limit)
			return -EFBIG;
	}
}

/* Consumes @name. A NULL @path is standard input. */
static int load_file(struct loader *loader, char *name, const char *path,
		     struct topo_text *text)
{
	struct file *file = name ? calloc(1, sizeof(*file)) : NULL;
	int fd, err;

	if (!file) {
		free(name);
		return -ENOMEM;
	}
	file->name = name;
	file->next = loader->files;
	loader->files = file;
	if (++loader->count > TOPO_MAX_FILES)
		return -EMFILE;

	fd = path ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
	if (fd < 0)
		return -errno;
	err = read_all(fd, file, loader->room);
	if (path)
		close(fd);
	if (err)
		return err;
	loader->room -= file->len;
	if (is_utf16(file))
		err = convert_utf16(file);
	*text = (struct topo_text){ file->name, file->data, file->len };
	return err;
}

/* The path of @name, as seen from the directory of @file. */
static char *beside(const char *file, const char *name)
{
	const char *slash = strrchr(file, '/');
	int len = slash && *name != '/' ? (int)(slash + 1 - file) : 0;
	char *path;

	return asprintf(&path, "%.*s%s", len, file, name) < 0 ? NULL : path;
}

static int include_file(void *context, const struct topo_text *from,
			const char *name, struct topo_text *text)
{
	char *path = beside(from->name, name);

	/* ibsim looks in the current directory. */
	if (path && access(path, F_OK)) {
		free(path);
		path = strdup(name);
	}
	return load_file(context, path, path, text);
}

/* A fabric that is detached does not keep its directory. */
static int anchor_disks(struct topology *topo, const char *name)
{
	for (u32 i = 0; i < topo->num_nodes; i++) {
		struct topo_node *node = &topo->nodes[i];
		char *near, *cwd, *path;
		int len = -1;

		if (!node->disk || *node->disk == '/')
			continue;
		near = beside(name, node->disk);
		cwd = getcwd(NULL, 0);
		if (near && *near == '/')
			len = asprintf(&path, "%s", near);
		else if (near && cwd)
			len = asprintf(&path, "%s/%s", cwd, near);
		free(cwd);
		free(near);
		if (len < 0)
			return topo_fail(topo, -errno, "%s: %s", node->disk,
					 strerror(errno));
		free(node->disk);
		node->disk = path;
	}
	return 0;
}

static int explain(struct topology *topo, const char *name, int err)
{
	if (err == -EFBIG)
		return topo_fail(
			topo, err,
			"%s: larger than %u MiB, the limit for a topology",
			name, TOPO_MAX_MIB);
	if (err == -ENOENT && !strchr(name, '/'))
		return topo_fail(
			topo, err,
			"%s: no such file or shape; the shapes are pair, star, fat-tree, torus and dragonfly",
			name);
	return topo_fail(topo, err, "%s: %s", name, strerror(-err));
}

int topo_load(struct topology *topo, const char *source)
{
	struct loader loader = { .room = (size_t)TOPO_MAX_MIB << 20 };
	const char *path = strcmp(source, "-") ? source : NULL;
	const char *name = path ?: "standard input";
	struct topo_text text;
	int err;

	if (topo_is_shape(source))
		return topo_shape(topo, source);

	err = load_file(&loader, strdup(name), path, &text);
	if (err)
		explain(topo, name, err);
	else
		err = topo_parse(topo, &text, include_file, &loader) ?:
			      anchor_disks(topo, name);

	while (loader.files) {
		struct file *file = loader.files;

		loader.files = file->next;
		free(file->data);
		free(file->name);
		free(file);
	}
	return err;
}
