# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# What every script needs: the checkout, the cache, messages and progress.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/weft
export top cache
# depmod, opensm and the diags live where a user's PATH does not look.
PATH=$PATH:/usr/sbin:/sbin

say()
{
	echo "${0##*/}: $*" >&2
}

die()
{
	say "$@"
	exit 1
}

# Prints the comment at the head of the script, which is its help text.
usage()
{
	sed -n '3,/^[^#]/s/^# \?//p' "$0"
}

# build TARGET...: at low priority, since a starved guest misses its deadlines.
# Two runs of make in one tree would spoil each other's files, so they queue.
build()
{
	step "building $*" flock "$top/Makefile" \
		nice -n 19 make -C "$top" -j"$(nproc)" "$@"
}

# step WHAT COMMAND...: runs a long command, with a sign of life every
# half minute. Its output is shown only if it fails.
step()
{
	local - what=$1 log status start=$SECONDS
	shift
	log=$(mktemp)
	say "$what"
	set +e
	# The pipe carries nothing, and closes when the command has ended.
	(
		set -e
		("$@") >"$log" 2>&1
		exit
	) | until read -rt 30 || (($? <= 128)); do
		say "  $((SECONDS - start)) s: $(tail -n 1 "$log" | cut -c 1-60)"
	done
	status=${PIPESTATUS[0]}
	((status == 0)) || tail -n 40 "$log" >&2
	rm -f "$log"
	((status == 0)) || die "failed: $what"
}

# provide DIR WHAT FUNCTION ARG...: fills DIR, once, even if several ask.
provide()
{
	local dir=$1 what=$2 fill=$3 lock
	shift 3

	mkdir -p "${dir%/*}"
	# On no fixed descriptor, which the caller may have been handed.
	exec {lock}>"$dir.lock"
	if ! flock -n "$lock"; then
		say "waiting for another run that is $what"
		flock "$lock"
	fi
	if [ ! -e "$dir/.complete" ]; then
		rm -rf "$dir"
		mkdir "$dir"
		step "$what" "$fill" "$dir" "$@"
		touch "$dir/.complete"
	fi
	exec {lock}>&-
}
