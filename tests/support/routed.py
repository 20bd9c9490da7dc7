# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Two subnets that are alike, with a router between them."""

TWO_SUBNETS = """\
#weft: version=1
#weft: default-agents=devmgt,snmp,vendor,application
Hca 1 "a"
[1] "left"[1] # 4xEDR

Hca 1 "b"
[1] "right"[1] # 4xEDR

Switch 4 "left"
[1] "a"[1] # 4xEDR
[2] "router"[1] # 4xEDR

Switch 4 "right"
[1] "b"[1] # 4xEDR
[2] "router"[2] # 4xEDR

Rt 2 "router"
[1] "left"[2] # 4xEDR
[2] "right"[2] # 4xEDR
"""
