# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Two subnets that are alike, with a router between them."""

TWO_SUBNETS = """\
#weft: version=1
#weft: default-agents=devmgt,snmp,vendor,application
Hca 1 "a"
[1] "left"[1]

Hca 1 "b"
[1] "right"[1]

Switch 4 "left"
[1] "a"[1]
[2] "router"[1]

Switch 4 "right"
[1] "b"[1]
[2] "router"[2]

Rt 2 "router"
[1] "left"[2]
[2] "right"[2]
"""
