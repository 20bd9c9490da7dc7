# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Completion for weft(1). It asks --help, and so fits every release.

# The words that can follow "weft PREFIX", where PREFIX is empty or "WORD ".
_weft_commands()
{
	"$1" --help 2>/dev/null | sed -En "s/^  $2([a-z-]+) .*/\\1/p" | uniq
}

_weft()
{
	local weft=$1 word=$2 before=$3 command=() offers next help
	local words=("${COMP_WORDS[@]:1:COMP_CWORD-1}")

	[ "${words[0]-}" != help ] || words=("${words[@]:1}")
	offers=$(_weft_commands "$weft" '')
	for next in "${words[@]}"; do
		[[ $'\n'$offers$'\n' == *$'\n'"$next"$'\n'* ]] || break
		command+=("$next")
		offers=$(_weft_commands "$weft" "${command[*]} ")
	done

	if [ -n "$offers" ]; then
		((${#command[@]} == ${#words[@]})) || return 0
		offers+=' --help'
		((COMP_CWORD > 1)) || offers+=' --version'
	else
		help=$("$weft" "${command[@]}" --help 2>/dev/null)
		if [[ $word == -* ]]; then
			offers=$(sed -En 's/^  (--[a-z0-9-]+) .*/\1/p' <<<"$help")
		elif [[ $before =~ ^--[a-z0-9-]+$ ]]; then
			# An option's choices, as in "--protect on|off"
			offers=$(sed -En "s/^  $before ([a-z]+(\\|[a-z]+)+) .*/\\1/p" \
				<<<"$help" | tr '|' ' ')
		fi
	fi
	mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$word")
}

complete -o default -F _weft weft
