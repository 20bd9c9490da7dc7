# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The fuzzers: each tests/fuzz/fuzz_NAME.c becomes build/fuzz/NAME.

FUZZ := $(B)/fuzz
FUZZ_CC ?= clang
FUZZERS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SHARED_SRC := $(filter-out tests/fuzz/fuzz_%,$(wildcard tests/fuzz/*.c))

$(eval $(call flavour,$(FUZZ),$$(SANITIZE) $$(FUZZ_GUIDANCE)))

$(FUZZ)/%: override CC := $(FUZZ_CC)
$(FUZZ)/%: BASE_CFLAGS += -Wno-missing-field-initializers
# Only the product's branches guide the search.
$(FUZZ)/obj/firmware/% $(FUZZ)/obj/drivers/%: FUZZ_GUIDANCE := \
	-fsanitize=fuzzer-no-link
# These scan long tables, and to trace each comparison would take half the time.
$(call objects,$(FUZZ),firmware/base/table.c firmware/managers/roster.c): \
	FUZZ_GUIDANCE += -fno-sanitize-coverage=trace-cmp

$(FUZZ)/libfuzz.a: $(call objects,$(FUZZ),$(FUZZ_SHARED_SRC))
	$(call show,AR)
	$(Q)rm -f $@ && $(AR) qcsT $@ $^

$(FUZZERS:%=$(FUZZ)/%): $(FUZZ)/%: $(FUZZ)/obj/tests/fuzz/fuzz_%.o \
	$(FUZZ)/obj/tests/fuzz/fuzz.o $(FUZZ)/libfuzz.a $(FUZZ)/libsupport.a \
	$(FUZZ)/libfirmware.a
	$(call show,LD)
	$(Q)$(LINK) $(SANITIZE) -fsanitize=fuzzer $(filter %.o,$^) \
		$(filter %.a,$^) -lcmocka $(FIRMWARE_LIBS)

# No archive would give up the requests and the commands: see the Makefile.
$(FUZZ)/control $(FUZZ)/scenario: \
	$(call objects,$(FUZZ),$(wildcard firmware/host/request_*.c))
$(FUZZ)/scenario: $(call objects,$(FUZZ),$(addprefix firmware/cli/, \
	change.c fault.c link.c node.c options.c output.c request.c scenario.c))

.PHONY: fuzz
fuzz: $(FUZZERS:%=$(FUZZ)/%)

-include $(call below,$(FUZZ)/obj,*.d)
