# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds everything under build/. Sources are found by wildcard.

define HELP
make                 the firmware, the provider and the modules
make firmware        build/bin/weft (build/san/bin/weft has the sanitizers)
make provider        build/lib/libweft*.so and the examples in build/bin
make modules         build/modules/KERNEL/*.ko, where KERNEL= is stock (the
                     default), debug or a version for a guest, or host for
                     the running kernel; KDIR= names any other headers
make host            all that `weft run` needs, with the hosts' kernel
make unit            the unit tests, under ASan and UBSan
make unit-NAME       builds and runs tests/unit/test_NAME.c
make sim             build/tests/sim (build/san/tests/sim has the sanitizers)
make fuzz            the fuzzers, in build/fuzz; needs clang
make coverage        the native tests in build/cov, for scripts/test coverage
make programs        what the system tests and the benchmarks run
make man             the manual pages, in build/man
make install         for this machine; takes PREFIX= and DESTDIR=
make install-provider  only the provider, as for a container
make uninstall
make deb             the Debian packages, in build/deb
make dist            a tarball that runs on any Linux, in build/dist
make wheel, make rpm the same as a wheel and as RPM packages, in build/dist
make clean
V=1 shows the commands. WERROR=1 makes warnings errors.
CROSS_COMPILE=aarch64-linux-gnu- builds under build/aarch64-linux-gnu.
endef

$(if $(word 2,$(CURDIR)),$(error Kbuild cannot work in a path with spaces))

B := build$(addprefix /,$(notdir $(CROSS_COMPILE:-=)))
VERSION := $(shell sed -n 's/.*WEFT_VERSION "\(.*\)"/\1/p' firmware/base/version.h)
SAN := $(B)/san
MAKEFLAGS += --no-builtin-rules --no-print-directory
Q := $(if $(V),,@)
show = $(if $(V),,@printf '  %-4s %s\n' $1 $@;) mkdir -p $(@D)

ifdef CROSS_COMPILE
CC := $(CROSS_COMPILE)gcc
AR := $(CROSS_COMPILE)ar
endif
PKG_CONFIG ?= $(CROSS_COMPILE)pkg-config
CFLAGS ?= -O2 -g
BASE_CFLAGS := -std=gnu11 -D_GNU_SOURCE -fno-strict-aliasing \
	-Iinclude -Iinclude/uapi -Ifirmware -Idrivers/infiniband -Itests \
	-Wall -Wextra -Wno-unused-parameter -Wmissing-prototypes
# $(call takes,FLAGS): whether the compiler does.
takes = $(shell $(CC) $(CPPFLAGS) $1 -E -x c /dev/null >/dev/null 2>&1 && echo y)
BASE_CFLAGS += $(if $(call takes,-include sys/pidfd.h),,-isystem firmware/compat)
ALL_CFLAGS = $(BASE_CFLAGS) $(if $(WERROR),-Werror) $(CPPFLAGS) $(CFLAGS)
SANITIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all \
	-fno-omit-frame-pointer
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -pthread -Wl,--as-needed -o $@

# $(call below,DIR,PATTERN): the files at any depth
below = $(sort $(wildcard $1/$2) \
	$(foreach d,$(wildcard $1/*/),$(call below,$(d:/=),$2)))
# $(call objects,FLAVOUR,SOURCES)
objects = $(patsubst %.c,$1/obj/%.o,$2)

.PHONY: all help firmware provider provider-man man modules unit sim programs clean FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: firmware provider modules

help:
	@: $(info $(HELP))

clean:
	rm -rf $(B)

# For tools that parse the sources themselves: make print-BASE_CFLAGS
print-%:
	@echo '$($*)'

# The firmware and its native tests, each plain and with the sanitizers

CLI_SRC := $(call below,firmware/cli,*.c)
REQUEST_SRC := $(wildcard firmware/daemon/requests/*.c)
FIRMWARE_SRC := $(filter-out $(CLI_SRC) firmware/hosts/init/% %_kunit.c, \
	$(call below,firmware,*.c) $(call below,drivers/infiniband/agents,*.c))
FIRMWARE_LIBS := -lisal -ljansson -lpcap -libumad -lssl -lcrypto \
	-lunistring -lkmod -lseccomp -lcap -ldl -lm
UNIT_SRC := $(wildcard tests/unit/test_*.c)
SUPPORT_SRC := $(filter-out $(UNIT_SRC), \
	$(wildcard tests/unit/*.c tests/support/*.c))
SIM_SRC := $(wildcard tests/sim/*.c)
BENCH_SRC := $(wildcard tests/bench/*.c)

# Changes when a source comes or goes, so that no stale object stays linked.
$(B)/sources: FORCE
	@mkdir -p $(@D)
	@list='$(CLI_SRC) $(FIRMWARE_SRC) $(SUPPORT_SRC)'; \
	echo $$list | cmp -s - $@ || echo $$list >$@

# $(call flavour,DIR,FLAGS). Commands and requests register themselves through
# linker sections, so an archive would drop them: weft links those directly.
define flavour
$1/obj/%.o: %.c
	$$(call show,CC)
	$$(Q)$$(CC) $$(ALL_CFLAGS) $2 -MMD -MP -c -o $$@ $$<

$1/libfirmware.a: $(call objects,$1,$(FIRMWARE_SRC))
$1/libsupport.a: $(call objects,$1,$(SUPPORT_SRC))
$1/libfirmware.a $1/libsupport.a: $(B)/sources
	$$(call show,AR)
	$$(Q)rm -f $$@ && $$(AR) qcsT $$@ $$(filter %.o,$$^)

$1/bin/weft: $(call objects,$1,$(CLI_SRC) $(REQUEST_SRC)) $1/libfirmware.a
	$$(call show,LD)
	$$(Q)$$(LINK) $2 $$^ $$(FIRMWARE_LIBS)

$1/tests/sim: $(call objects,$1,$(SIM_SRC)) $1/libsupport.a $1/libfirmware.a
	$$(call show,LD)
	$$(Q)$$(LINK) $2 $$^ -lcmocka $$(FIRMWARE_LIBS)

$1/tests/%: $1/obj/tests/%.o $1/libsupport.a $1/libfirmware.a
	$$(call show,LD)
	$$(Q)$$(LINK) $2 $$^ -lcmocka $$(FIRMWARE_LIBS)
endef
$(eval $(call flavour,$(B),))
$(eval $(call flavour,$(SAN),$$(SANITIZE)))

# A packet crosses these layers. Joined at link time, the functions that are
# marked __flatten take it across with few calls. LTO= turns that off.
ifeq ($(origin LTO),undefined)
LTO := $(if $(call takes,-flto=auto),-flto=auto -ffat-lto-objects)
endif
DATA_PATH := base link network transport nodes/hca
$(foreach d,$(DATA_PATH),$(B)/obj/firmware/$d/%.o): ALL_CFLAGS += $(LTO)

# A refusal without a reason does not build: see Documentation/why.md.
REFUSERS := $(wildcard firmware/transport/*.[ch] drivers/rdma-core/*.[ch]) \
	$(patsubst %,drivers/infiniband/hw/weft/%.c,cq dm mr qp qp_state srq)
$(B)/reasons: scripts/lib/check-reasons $(REFUSERS)
	$(call show,CHK)
	$(Q)$^ && touch $@

firmware provider: $(B)/reasons
firmware: $(B)/bin/weft
unit: $(UNIT_SRC:%.c=$(SAN)/%)
sim: $(B)/tests/sim

unit-%: $(SAN)/tests/unit/test_%
	$<

include tests/fuzz/rules.mk tests/coverage.mk

# The provider, and the programs that use verbs

PROVIDER_SRC := $(wildcard drivers/rdma-core/*.c drivers/rdma-core/sanitize/*.c)
PROVIDER_MAP := drivers/rdma-core/libweft.map
EXAMPLES := $(patsubst drivers/rdma-core/examples/%.c,$(B)/bin/%, \
	$(wildcard drivers/rdma-core/examples/*.c))
PROGRAMS := $(patsubst %.c,$(B)/%,$(wildcard tests/system/programs/*.c))
verbs = $(shell $(PKG_CONFIG) $1 libibverbs)
VERBS_LIBS = -L$(B)/lib $(RPATH) -lweft $(call verbs,--libs) -lrdmacm -libmad \
	-libumad
RPATH = -Wl,-rpath,$(abspath $(B)/lib)
$(EXAMPLES): RPATH = '-Wl,-rpath,$$ORIGIN/../lib'
# Without -mprfchw, x86 fetches for reading what is asked for to be written.
PROVIDER_CFLAGS = -fPIC $(if $(call takes,-mprfchw),-mprfchw) \
	$(patsubst -I%,-isystem %,$(call verbs,--cflags))
# libibverbs asks for a provider by the number of its private ABI. One fits all.
PROVIDER_NAMES := $(patsubst %,libweft-rdmav%.so,34 57 59 64 65)
# $(call name_provider,TARGET,FOLDER): makes a link of each name.
name_provider = for name in $(PROVIDER_NAMES); do ln -sf $1 $2/$$name || exit; done

$(call objects,$(B),$(PROVIDER_SRC)): ALL_CFLAGS += $(PROVIDER_CFLAGS)

$(B)/lib/libweft.so.1: $(call objects,$(B),$(PROVIDER_SRC)) $(PROVIDER_MAP)
	$(call show,LD)
	$(Q)$(LINK) -shared -Wl,-z,defs,-soname,$(@F) \
		-Wl,--version-script=$(PROVIDER_MAP) $(filter %.o,$^) \
		$(call verbs,--libs) -ldl
	$(Q)ln -sf $(@F) $(@D)/libweft.so
	$(Q)$(call name_provider,$(@F),$(@D))

$(EXAMPLES): $(B)/bin/%: $(B)/obj/drivers/rdma-core/examples/%.o
$(PROGRAMS): $(B)/%: $(B)/obj/%.o \
	$(call objects,$(B),$(wildcard tests/system/programs/lib/*.c))
$(EXAMPLES) $(PROGRAMS): | $(B)/lib/libweft.so.1
	$(call show,LD)
	$(Q)$(LINK) $^ $(VERBS_LIBS)

# A guest is of use without MPI, so these are built only where it is installed.
MPI_CFLAGS := $(shell pkg-config --silence-errors --cflags ompi-c)
MPI_PROGRAMS := $(patsubst %.c,$(B)/%,$(wildcard tests/system/mpi/*.c))

$(MPI_PROGRAMS): $(B)/%: %.c
	$(call show,CC)
	$(Q)$(LINK) $(ALL_CFLAGS) $(MPI_CFLAGS) $< $$(pkg-config --libs ompi-c)

$(B)/tests/system/mpi/%-mpich: tests/system/mpi/%.c
	$(call show,CC)
	$(Q)$(LINK) $(ALL_CFLAGS) $< $$(pkg-config --cflags --libs mpich)

$(B)/lib/pkgconfig/libweft.pc: drivers/rdma-core/libweft.pc.in \
	firmware/base/version.h
	$(call show,GEN)
	$(Q)sed -e 's|@LIBDIR@|$(abspath $(B)/lib)|' -e 's|@VERSION@|$(VERSION)|' \
		-e 's|@INCLUDEDIR@|$(abspath include/uapi)|' $< >$@

provider: $(B)/lib/libweft.so.1 $(B)/lib/pkgconfig/libweft.pc $(EXAMPLES)
programs: $(PROGRAMS) $(BENCH_SRC:%.c=$(B)/%) $(if $(MPI_CFLAGS),$(MPI_PROGRAMS))

# The manual pages. Most of the command's are made from its --help.

PROVIDER_PAGES := $(patsubst drivers/rdma-core/man/%.rst,$(B)/man/%, \
	$(wildcard drivers/rdma-core/man/*.rst))
vpath %.rst drivers/rdma-core/man firmware/cli/man

$(PROVIDER_PAGES) $(B)/man/weft.conf.5: $(B)/man/%: %.rst
	$(call show,MAN)
	$(Q)rst2man --strict $< $@

$(B)/man/weft.1: weft.1.rst scripts/package/manpages.py $(B)/bin/weft
	$(call show,MAN)
	$(if $(CROSS_COMPILE),$(Q)$(MAKE) CROSS_COMPILE= firmware)
	$(Q)/usr/bin/python3 scripts/package/manpages.py \
		$(if $(CROSS_COMPILE),build,$(B))/bin/weft $< $(@D)

provider-man: $(PROVIDER_PAGES)
man: provider-man $(B)/man/weft.1 $(B)/man/weft.conf.5

# The modules. Kbuild writes beside the sources, so it gets a tree of links.

KERNEL ?= $(if $(KDIR)$(filter install%,$(MAKECMDGOALS)),host,stock)
ifeq ($(KERNEL),host)
KDIR ?= /lib/modules/$(shell uname -r)/build
endif
# With WEFT_COVERAGE=1 they count the lines that run; the debug kernel can.
# With WEFT_KUNIT=1 they have their tests, also where KUnit is a module.
MODULES := $(B)/modules/$(KERNEL)$(if $(WEFT_COVERAGE),-coverage)$(if $(WEFT_KUNIT),-kunit)
MODULE_SRC := Kbuild include drivers/compat drivers/infiniband drivers/pci

modules:
	$(if $(KDIR),$(if $(wildcard $(KDIR)/Makefile),, \
		$(error $(KDIR) has no kernel headers: install them, or set KDIR)))
	$(Q)mkdir -p $(MODULES)/src/drivers
	$(Q)find $(MODULES) -xtype l -delete
	$(Q)for s in $(MODULE_SRC); do \
		cp -rsnT $(CURDIR)/$$s $(MODULES)/src/$$s; done
	$(Q)kdir=$(or $(KDIR),$$(scripts/kernel $(KERNEL))/build) && \
	$(if $(WEFT_COVERAGE),GCOV_PROFILE=y) \
	$(MAKE) -C $$kdir $(if $(filter uml%,$(KERNEL)),ARCH=um) M=$(abspath $(MODULES)/src) \
		CONFIG_DEBUG_INFO_BTF_MODULES= \
		$(if $(WERROR),KCFLAGS=-Werror) modules
	$(Q)cd $(MODULES) && find src -name '*.ko' -exec ln -sf {} . \;

include scripts/host/rules.mk scripts/package/install.mk

-include $(call below,$(B)/obj,*.d) $(call below,$(SAN)/obj,*.d)
