/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The parts of a host's init. What fails while it boots ends the host. */
#ifndef HOSTS_INIT_INIT_H
#define HOSTS_INIT_INIT_H

#include "hosts/protocol.h"

#define HOST_BIN_DIR HOST_RUN_DIR "/bin"
#define HOST_LIST HOST_RUN_DIR "/hosts"
#define HOST_RSH HOST_BIN_DIR "/weft-rsh"
#define HOST_TMP_DIR HOST_RUN_DIR "/tmp"
#define HOST_FOLDER HOST_RUN_DIR "/host" /* a link to setup->folder */
#define HOST_PROVIDER HOST_FOLDER "/providers/libweft"

extern const struct host_setup *setup;
extern char host_name[HOST_NAME_MAX + 1];

/* Tells the fabric why, with errno's text unless that is 0. */
__printf(1, 2) _Noreturn void die(const char *fmt, ...);

/* Returns a string that is never freed. */
__printf(1, 2) char *text(const char *fmt, ...);
__printf(3, 4) void write_file(const char *path, mode_t mode, const char *fmt,
			       ...);
/* The first line, with its newline. Returns false if there is none. */
bool read_line(const char *path, char *line, int size);
void make_folder(const char *path, mode_t mode);
/* Shows @ours in place of the machine's @theirs, if there is such a file. */
void cover(const char *theirs, const char *ours);

void mount_own_folders(void);
void write_helpers(void);

/* By name or alias, with what it needs. Returns 0 or a negative errno. */
int load_module(const char *name);
void load_driver(void);
/* Lets every user open the cards. */
void open_devices(void);
/* A card that has been taken out stays in its slot, where a rescan finds it. */
void plug_card(int number, bool in);

void name_hosts(void);
/* Returns a descriptor that is readable when a link may have changed. */
int start_network(void);
/* Sets the only card up again, if it has been reset or plugged in anew. */
void keep_network(int fd);
void ipoib_join(void);
bool ipoib_has_joined(void);
/* Starts a process that ends once the SA answers, or if the card goes. */
pid_t watch_for_sa(void);

void start_manager(const struct host_manager *order);
void signal_managers(int signal);
/* Returns whether @pid, which has ended, was one. */
bool forget_manager(pid_t pid);
/* Dies with the last words of one. */
_Noreturn void report_manager(void);

/* Adds what programs need to find the fabric to the process's environment. */
void complete_environment(void);

/* Runs the command that the client at @fd sends, in a process of its own. */
_Noreturn void serve_command(int fd);

/* In a new process whose standard streams are in place. */
_Noreturn void become_command(struct command_start *start, size_t length);

#endif /* HOSTS_INIT_INIT_H */
