# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Reads plain ibnetdiscover output, independently of Weft's own reader."""

import re
from typing import NamedTuple

_NODE = re.compile(r'(Switch|Ca|Rt)\s+(\d+) "\w-(\w+)"\s+# "(.*)"')
_LINK = re.compile(r'\[(\d+)\].*?"\w-(\w+)"\[(\d+)\].* (\d+x\w+)')


class Node(NamedTuple):
    kind: str  # Switch, Ca or Rt
    ports: int
    name: str


class End(NamedTuple):
    guid: int  # of the node
    port: int


class Subnet:
    def __init__(self, text: str):
        self.nodes: dict[int, Node] = {}
        self.rates: dict[frozenset[End], str] = {}  # of each link
        self.peer: dict[End, End] = {}
        for line in text.splitlines():
            if node := _NODE.match(line):
                guid = int(node[3], 16)
                self.nodes[guid] = Node(node[1], int(node[2]), node[4])
            elif link := _LINK.match(line):
                near = End(guid, int(link[1]))
                far = self.peer[near] = End(int(link[2], 16), int(link[3]))
                self.rates[frozenset((near, far))] = link[4]

    @property
    def size(self) -> tuple[int, int, int]:
        """Switches, CAs and links."""
        kinds = [node.kind for node in self.nodes.values()]
        return kinds.count("Switch"), kinds.count("Ca"), len(self.rates)
