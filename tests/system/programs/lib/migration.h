/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What RC and RD need alike to migrate from port 1 to port 2. */
#ifndef TESTS_MIGRATION_H
#define TESTS_MIGRATION_H

#include "end.h"

#define REARM_MASK (IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE)

/* Loads the path between the two hosts' second ports. */
struct ibv_qp_attr rearm_attr(struct host *from, struct host *to);

/* Of B's first port. The cable is put back however the scenario ends. */
void pull_cable(void);

#endif /* TESTS_MIGRATION_H */
