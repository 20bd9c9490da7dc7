// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Runs scenarios, and prints their transcripts. */
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "scenario.h"

#define MAX_SCENARIOS 64
#define SETTLE_US 30000
#define WATCHDOG_S 100

static struct {
	const char *name;
	void (*run)(void);
} scenarios[MAX_SCENARIOS];
static size_t nr_scenarios;

static char **devices;
static unsigned int nr_devices;
static unsigned int gid_index;
static unsigned int patience_s = 20;

void add_scenario(const char *name, void (*run)(void))
{
	assert(nr_scenarios < MAX_SCENARIOS);
	scenarios[nr_scenarios].name = name;
	scenarios[nr_scenarios++].run = run;
}

void observe(const char *what, const char *got, const char *wanted)
{
	printf("%s: %s\n", what, got);
	if (strcmp(got, wanted) != 0) {
		printf("! wanted: %s\n", wanted);
		exit(1);
	}
}

void observe_number(const char *what, s64 got, s64 wanted)
{
	char texts[2][24];

	snprintf(texts[0], sizeof(texts[0]), "%lld", got);
	snprintf(texts[1], sizeof(texts[1]), "%lld", wanted);
	observe(what, texts[0], texts[1]);
}

void give_up(const char *what, int err)
{
	printf("%s: %s\n! wanted: success\n", what, strerror(err));
	exit(1);
}

u64 now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

u64 deadline(void)
{
	return now_ns() + patience_s * 1000000000ULL;
}

bool before(u64 end)
{
	return now_ns() < end;
}

bool readable(int fd)
{
	struct pollfd wait = { .fd = fd, .events = POLLIN };

	return poll(&wait, 1, (int)patience_s * 1000) == 1;
}

void settle(void)
{
	usleep(SETTLE_US);
}

static int finish(pid_t child)
{
	int status;

	MUST(child < 0 || waitpid(child, &status, 0) < 0 ? -1 : 0);
	return status;
}

void command_fabric(const char *format, ...)
{
	char line[256] = "weft ", *rest = line, *words[16] = {};
	size_t used = strlen(line);
	posix_spawn_file_actions_t actions;
	va_list args;
	pid_t child;

	va_start(args, format);
	vsnprintf(line + used, sizeof(line) - used, format, args);
	va_end(args);

	for (size_t i = 0; rest && i < ARRAY_SIZE(words) - 1; i++)
		words[i] = strsep(&rest, " ");
	/* Not fork(), which would copy the mappings of the cards. */
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO,
					 STDOUT_FILENO);
	MUST(posix_spawnp(&child, "weft", &actions, NULL, words, environ));
	posix_spawn_file_actions_destroy(&actions);
	observe_number(format, finish(child), 0);
}

struct host host_port(struct host *card, u8 port)
{
	struct ibv_port_attr attr;
	struct host view = *card;

	MUST(ibv_query_port(card->context, port, &attr));
	MUST(ibv_query_gid(card->context, port, gid_index, &view.gid));
	view.port = port;
	view.gid_index = gid_index;
	view.lid = attr.lid;
	view.ethernet = attr.link_layer == IBV_LINK_LAYER_ETHERNET;
	return view;
}

struct host *host(unsigned int n)
{
	static struct host hosts[MAX_HOSTS];
	struct host *card = &hosts[n];
	struct ibv_device **list;

	assert(n < MAX_HOSTS && n < nr_devices);
	if (card->context)
		return card;

	list = MADE(ibv_get_device_list(NULL));
	while (*list && strcmp(ibv_get_device_name(*list), devices[n]) != 0)
		list++;
	if (!*list)
		give_up(devices[n], ENODEV);

	card->name = (char)('A' + n);
	card->context = MADE(ibv_open_device(*list));
	card->pd = MADE(ibv_alloc_pd(card->context));
	MUST(fcntl(card->context->async_fd, F_SETFL, O_NONBLOCK));
	*card = host_port(card, 1);
	return card;
}

static bool run_one(size_t n)
{
	pid_t child;
	int status;

	printf("== %s\n", scenarios[n].name);
	child = fork();
	if (!child) {
		alarm(WATCHDOG_S);
		scenarios[n].run();
		exit(0);
	}

	status = finish(child);
	if (WIFSIGNALED(status))
		printf("! %s\n", strsignal(WTERMSIG(status)));
	return !status;
}

int run_scenarios(int argc, char **argv)
{
	const char *only = NULL;
	bool passed = true;
	int option;

	while ((option = getopt(argc, argv, "g:s:t:")) != -1) {
		if (option == 'g')
			gid_index = strtoul(optarg, NULL, 0);
		else if (option == 's')
			only = optarg;
		else if (option == 't')
			patience_s = strtoul(optarg, NULL, 0);
		else
			break;
	}
	if (option != -1 || optind == argc) {
		fprintf(stderr,
			"usage: %s [-g GID_INDEX] [-s SCENARIO] [-t SECONDS] DEVICE...\n",
			argv[0]);
		return 2;
	}
	devices = argv + optind;
	nr_devices = argc - optind;

	/* Loads the providers once, and not in each child. */
	ibv_get_device_list(NULL);
	setlinebuf(stdout);
	for (size_t n = 0; n < nr_scenarios; n++) {
		if (!only || !strcmp(only, scenarios[n].name))
			passed &= run_one(n);
	}
	return !passed;
}
