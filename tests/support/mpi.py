# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Open MPI, with no way between its ranks but the fabric."""

from support.paths import BUILD

UCX_TRANSPORTS = "rc_verbs,ud_verbs,self"
ALLREDUCE = BUILD / "tests/system/mpi/allreduce"
MPIRUN = ("mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to",
          "none")

_SETTINGS = {"pml": "ucx", "pml_ucx_tls": "any", "pml_ucx_devices": "any",
             "btl": "self", "osc": "sm", "coll": "basic,tuned,libnbc",
             "mpi_yield_when_idle": "1"}
ENVIRONMENT = {"UCX_TLS": UCX_TRANSPORTS,
               **{f"OMPI_MCA_{name}": v for name, v in _SETTINGS.items()}}
