# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Topologies that several tests use."""

# Dumps of real fabrics, kept outside the project: switches, CAs and links.
SAMPLES = {
    "ibsim-dual-port.net": (2, 2, 6),
    "manpage-2007-grouped.topo": (2, 4, 7),
    "mixed-sdr-to-edr.topo": (2, 6, 10),
    "ndr-gpu-cluster.topo": (40, 582, 1114),
    "qdr-director.ports": (25, 281, 569),
    "qdr-fdr10-cluster.topo": (8, 144, 192),
}

# Redundant planes: nothing but the hosts joins X and Y.
TWO_PLANES = """\
Switch 4 "X"
[1] "a"[1] # 4xEDR
[2] "b"[1] # 4xEDR
Switch 4 "Y"
[1] "a"[2] # 4xEDR
[2] "b"[2] # 4xEDR
Ca 2 "a"
[1] "X"[1]
[2] "Y"[1]
Ca 2 "b"
[1] "X"[2]
[2] "Y"[2]
"""
