// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Decides which site runs which node. */
#include <fnmatch.h>

#include "base/array.h"
#include "topology/build.h"

#define MAX_PATTERN 128

int topo_find_site(const struct topology *topo, struct span name)
{
	for (u32 i = 0; i < topo->num_sites; i++)
		if (strlen(topo->sites[i].name) == span_len(name) &&
		    !memcmp(topo->sites[i].name, name.pos, span_len(name)))
			return (int)i;
	return -ENOENT;
}

int topo_add_site(struct topology *topo, struct span name)
{
	int index = topo_find_site(topo, name);
	struct topo_site *sites;

	if (index >= 0)
		return index;
	if (!topo_is_site_name(name.pos, span_len(name)))
		return topo_fail(
			topo, -EINVAL,
			"\"%.*s\" is no name for a site: use up to %u letters, digits and \"-_.\"",
			SPAN_ARG(name), TOPO_SITE_NAME_SIZE - 1);
	if (topo->num_sites == TOPO_MAX_SITES)
		return topo_fail(topo, -E2BIG, "more than %u sites, the limit",
				 TOPO_MAX_SITES);
	sites = array_grow(topo->sites, topo->num_sites, sizeof(*sites));
	if (!sites)
		return topo_no_memory(topo);
	topo->sites = sites;

	/* Nodes that come later start without a site. */
	for (u32 i = 0; !topo->num_sites && i < topo->num_nodes; i++)
		topo->nodes[i].site = TOPO_NO_SITE;
	sites[topo->num_sites] = (struct topo_site){
		.address = { "127.0.0.1",
			     TOPO_FIRST_TCP_PORT + topo->num_sites },
	};
	memcpy(sites[topo->num_sites].name, name.pos, span_len(name));
	return (int)topo->num_sites++;
}

int topo_set_address(struct topology *topo, u32 site, struct span address)
{
	if (topo_parse_address(&topo->sites[site].address, address.pos,
			       span_len(address)))
		return 0;
	return topo_fail(topo, -EINVAL,
			 "\"%.*s\" is no address: give " TOPO_ADDRESS_HELP,
			 SPAN_ARG(address));
}

static bool fits(const struct topo_node *node, const char *pattern, u64 guid)
{
	char word[TOPO_MAX_DESCRIPTION + 1] = {};

	memcpy(word, node->description,
	       min(strcspn(node->description, " "), sizeof(word) - 1));
	return (guid && node->guid == guid) || !fnmatch(pattern, node->id, 0) ||
	       !fnmatch(pattern, node->description, 0) ||
	       !fnmatch(pattern, word, 0);
}

int topo_claim_nodes(struct topology *topo, u32 site, struct span pattern)
{
	char text[MAX_PATTERN + 1] = {};
	bool found = false;
	u64 guid;

	if (span_len(pattern) > MAX_PATTERN)
		return topo_fail(topo, -EINVAL, "a name has at most %u bytes",
				 MAX_PATTERN);
	memcpy(text, pattern.pos, span_len(pattern));
	if (!scan_number(&pattern, 16, &guid) || !scan_done(&pattern) ||
	    strncasecmp(text, "0x", 2))
		guid = 0;

	for (u32 i = 0; i < topo->num_nodes; i++) {
		struct topo_node *node = &topo->nodes[i];

		if (!fits(node, text, guid))
			continue;
		if (node->site != TOPO_NO_SITE && node->site != site)
			return topo_fail(topo, -EINVAL,
					 "both %s and %s are to run \"%s\"",
					 topo->sites[node->site].name,
					 topo->sites[site].name,
					 node->description);
		node->site = site;
		found = true;
	}
	return found ? 0 :
		       topo_fail(topo, -ENOENT, "no node is called \"%s\"",
				 text);
}

/* The site of the first neighbour that has one, and is a switch or is none. */
static u8 site_beside(const struct topology *topo, u32 index, bool is_switch)
{
	for (unsigned int p = 1; p <= topo->nodes[index].num_ports; p++) {
		const struct topo_end *end = topo_peer(topo, index, p);
		const struct topo_node *node = end ? &topo->nodes[end->node] :
						     NULL;

		if (node && node->site != TOPO_NO_SITE &&
		    (node->kind == TOPO_SWITCH) == is_switch)
			return node->site;
	}
	return TOPO_NO_SITE;
}

/* Hosts in equal runs, each switch with its first host, and the rest in turn. */
static void place_evenly(struct topology *topo)
{
	u64 ends = 0, placed = 0, spines = 0;

	for (u32 i = 0; i < topo->num_nodes; i++)
		ends += topo->nodes[i].kind != TOPO_SWITCH;
	for (u32 i = 0; placed < ends; i++)
		if (topo->nodes[i].kind != TOPO_SWITCH)
			topo->nodes[i].site = placed++ * topo->num_sites / ends;
	for (u32 i = 0; i < topo->num_nodes; i++) {
		struct topo_node *node = &topo->nodes[i];

		if (node->site == TOPO_NO_SITE)
			node->site = site_beside(topo, i, false);
		if (node->site == TOPO_NO_SITE)
			node->site = spines++ % topo->num_sites;
	}
}

/* Switches at the first site, and other nodes with their switch. */
static void place_the_rest(struct topology *topo)
{
	for (u32 i = 0; i < topo->num_nodes; i++)
		if (topo->nodes[i].site == TOPO_NO_SITE &&
		    topo->nodes[i].kind == TOPO_SWITCH)
			topo->nodes[i].site = 0;
	for (u32 i = 0; i < topo->num_nodes; i++) {
		struct topo_node *node = &topo->nodes[i];

		if (node->site == TOPO_NO_SITE)
			node->site = site_beside(topo, i, true);
		if (node->site == TOPO_NO_SITE)
			node->site = 0;
	}
}

int topo_place_nodes(struct topology *topo)
{
	bool used[TOPO_MAX_SITES] = {}, named = false;

	if (!topo->num_sites)
		return 0;
	for (u32 i = 0; i < topo->num_nodes; i++)
		named |= topo->nodes[i].site != TOPO_NO_SITE;
	if (named)
		place_the_rest(topo);
	else
		place_evenly(topo);

	for (u32 i = 0; i < topo->num_nodes; i++)
		used[topo->nodes[i].site] = true;
	for (u32 i = 0; i < topo->num_sites; i++)
		if (!used[i])
			return topo_fail(topo, -EINVAL,
					 "no node is left for the site %s",
					 topo->sites[i].name);
	return 0;
}

static int add_listed_site(struct topology *topo, struct span entry)
{
	const char *equals = memchr(entry.pos, '=', span_len(entry));
	struct span name = { entry.pos, equals ?: entry.end };
	int site;

	if (topo_find_site(topo, name) >= 0)
		return topo_fail(topo, -EINVAL, "the site %.*s is named twice",
				 SPAN_ARG(name));
	site = topo_add_site(topo, name);
	if (site < 0 || !equals)
		return min(site, 0);
	return topo_set_address(topo, site,
				(struct span){ equals + 1, entry.end });
}

int topo_split(struct topology *topo, const char *list)
{
	if (topo->num_sites)
		return topo_fail(
			topo, -EINVAL,
			"the file names its sites, so leave out --sites");
	for (;;) {
		struct span entry = { list, strchrnul(list, ',') };
		int err = add_listed_site(topo, entry);

		if (err || !*entry.end)
			return err ?: topo_place_nodes(topo);
		list = entry.end + 1;
	}
}

int topo_choose_site(struct topology *topo, const char *name)
{
	int site = name ? topo_find_site(topo, span_of(name)) : -ENOENT;

	if (!topo->num_sites && name)
		return topo_fail(
			topo, -EINVAL,
			"the topology has no sites; name them in its file, or with --sites");
	if (site >= 0 || !topo->num_sites) {
		topo->here = max(site, 0);
		return 0;
	}
	topo_fail(topo, site, "say with --site which part to run here: %s",
		  topo->sites[0].name);
	for (u32 i = 1; i < topo->num_sites; i++)
		topo_fail(topo, site, "%s, %s", topo->error,
			  topo->sites[i].name);
	return site;
}

u32 topo_count_own_cas(const struct topology *topo)
{
	u32 count = 0;

	for (u32 i = 0; i < topo->num_nodes; i++)
		count += topo->nodes[i].kind == TOPO_CA &&
			 topo->nodes[i].site == topo->here;
	return count;
}
