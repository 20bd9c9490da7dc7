# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Helpers of the tests and the benchmarks."""
