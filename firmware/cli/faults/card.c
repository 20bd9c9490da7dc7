// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* `weft card`: plugs cards in, and takes them out, while the fabric runs. */
#include "cli/faults/change.h"
#include "control/args.h"
#include "daemon/local_cards.h"
#include "slots/local.h"

static int open_slot(int fd, const json_t *args, int *file)
{
	struct daemon opener = { .config.warn = cli_warn };
	json_t *question = json_deep_copy(args), *answer;
	bool local;

	json_object_set_new(question, ARGS_CHECK, json_string("names"));
	answer = cli_call(fd, "card add", question, -1);
	if (!answer)
		return CLI_FAILED;
	local = !strcmp(answer_text(answer, "slot"), LOCAL_SLOT_KIND);
	json_decref(answer);
	if (!local)
		return 0;
	*file = local_cards_open_slot(&opener);
	return *file < 0 ? cli_fail("%s", opener.error) : 0;
}

static void print_card(const json_t *card)
{
	const char *socket = answer_text(card, "socket");

	cli_put_line(stdout, "%s: GUID %s%s%s", answer_text(card, "name"),
		     answer_text(card, "guid"), *socket ? ", at " : "", socket);
}

CHANGE_WITH_FILE(
	card_add, print_card, open_slot, .name = "card add",
	.summary = "make a CA a card, and plug it in",
	.details =
		"NODE is a description, a GUID or a LID. The card gets the first free name\n"
		"weft_N. The command returns once the driver has it.\n");

CHANGE_COMMAND(
	card_remove, NULL, .name = "card remove",
	.summary = "unplug a card, and leave its CA without power",
	.details =
		"CARD is weft_N, a description, a GUID or a LID. The other cards go on.\n");
