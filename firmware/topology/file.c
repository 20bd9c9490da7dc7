// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Brings a topology's text in from files. */
#include <stdlib.h>
#include <unistd.h>

#include "topology/build.h"
#include "os/text_file.h"
#include "topology/file.h"

struct file {
	char *name;
	struct text_file text;
};

/* The reader points into the files' text, so all stay until it is done. */
struct loader {
	struct file files[TOPO_MAX_FILES];
	size_t room;
	unsigned int count;
};

/* Consumes @name. A NULL @path is standard input. */
static int load_file(struct loader *loader, char *name, const char *path,
		     struct topo_text *text)
{
	struct file *file;
	int err;

	if (!name)
		return -ENOMEM;
	if (loader->count == TOPO_MAX_FILES) {
		free(name);
		return -ETOOMANYREFS;
	}
	file = &loader->files[loader->count++];
	file->name = name;

	err = loader->count > 1 ?
		      text_file_include(&file->text, path, loader->room) :
		      text_file_read(&file->text, path, loader->room);
	loader->room -= min(file->text.len, loader->room);
	*text = (struct topo_text){ name, file->text.data, file->text.len };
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
	return topo_fail(topo, err, "%s: %s", name, text_file_error(err));
}

int topo_load(struct topology *topo, const char *source)
{
	struct loader loader = { .room = (size_t)TOPO_MAX_MIB << 20 };
	const char *path = strcmp(source, "-") ? source : NULL;
	const char *name = path ?: "standard input";
	struct topo_text text;
	int err;

	if (topo_is_shape(source))
		return topo_shape(topo, source) ?: topo_check_subnets(topo);

	err = load_file(&loader, strdup(name), path, &text);
	if (err)
		explain(topo, name, err);
	else
		err = topo_parse(topo, &text, include_file, &loader) ?:
			      anchor_disks(topo, name)		     ?:
			      topo_check_subnets(topo);

	for (unsigned int i = 0; i < loader.count; i++) {
		free(loader.files[i].text.data);
		free(loader.files[i].name);
	}
	return err;
}
