#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# In a guest: suspends under a program, then shuts down under a stopped
# firmware. A suspend ends the guest's share of the host's files, so all is read
# beforehand, and the results go to the console.
set -eu

# Not poweroff(8), which would look for wtmp among the host's files.
power_off()
{
	echo o >/proc/sysrq-trigger
	./busybox sleep 1000
}

cp "$(command -v busybox)" /run/busybox
firmware=$(weft status | sed -n '1s/.* process //p')
survivor -s outlive_the_card weft_0 weft_1 >/run/survivor &
until grep -qs busy /run/survivor; do sleep 0.1; done
awk '$6 ~ /^\// && $6 !~ /^\/dev/ { print $6 }' /proc/{$$,$!}/maps |
	sort -u | xargs cat >/dev/null
cd /run

echo 7 >/proc/sys/kernel/printk
echo 0 >/sys/module/suspend/parameters/pm_test_delay
echo devices >/sys/power/pm_test
echo freeze >/sys/power/state

# It cannot be waited for: closing its files would need the host.
until ./busybox grep -qE '^!|dereg' survivor; do ./busybox sleep 0.1; done
./busybox grep -B 3 '^!' survivor >/dev/kmsg && power_off
echo "test: the program has survived" >/dev/kmsg
for card in /sys/class/infiniband/weft_{0,1}; do
	until read -r state <"$card/ports/1/state" && [[ $state == *INIT ]]; do
		./busybox sleep 0.1
	done 2>/dev/null
done
# A port shows before its device is wholly registered.
while ./busybox sleep 0.5; do
	./busybox grep -qs resume_work /proc/[0-9]*/stack || break
done
echo "test: the cards are back" >/dev/kmsg

# With no timeout, any command would now wait for ever.
echo 0 >/sys/module/ib_weft/parameters/cmd_timeout_ms
kill -STOP "$firmware"
power_off
