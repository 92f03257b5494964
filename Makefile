# For GNU make 3.81 or later; on FreeBSD that is gmake.
VERSION = 2.0
PREFIX ?= /usr/local
CFLAGS ?= -O2
BUILD ?= .build
TESTS ?= tests
PEERS ?= $(abspath $(BUILD))/peers

# Without contraction, every instruction set rounds alike and so gives the same bytes.
FLAGS = -std=c11 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -Ilib -pthread \
	-ffp-contract=off -fno-math-errno -Wall -Wextra -Wconversion -Wno-psabi -Wno-enum-float-conversion

PROGRAMS = $(patsubst cmd/%.c,$(BUILD)/bin/%,$(wildcard cmd/*.c))
OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(wildcard lib/*/*.c))
PAGES = $(wildcard man/*.[1-9])
SOURCES = $(wildcard cmd/*.c lib/*/*.c tests/*.c tests/*/*.c)
SCRIPTS = $(shell grep -lrE '^.!/.*sh$$' .ci man tests) $(wildcard tests/*.bats tests/*.bash)
ROOT = $(DESTDIR)$(PREFIX)
COMPLETIONS = share/bash-completion/completions
RUN = PATH="$(abspath $(BUILD))/bin:$$PATH"
COMPILE = mkdir -p $(@D) && $(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# The kernels are compiled once more for each instruction set that base/vector.h can choose.
ifneq ($(filter x86_64%,$(shell $(CC) -dumpmachine)),)
OBJECTS += $(patsubst %.c,$(BUILD)/%-avx2.o,$(wildcard lib/*/*.kernel.c))
endif

all: $(PROGRAMS)

$(BUILD)/%.o: %.c
	$(COMPILE)

$(BUILD)/%-avx2.o: %.c
	$(COMPILE) -mavx2 -mbmi -DAVX2_KERNELS

$(BUILD)/libthsom.a: $(OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/bin/%: $(BUILD)/cmd/%.o $(BUILD)/libthsom.a
	mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ -lm

$(BUILD)/measure: tests/bench/measure.c
	mkdir -p $(@D) && $(CC) $(FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $<

demo: MAIN_JOB = thsom-train man/pump.csv | thsom-extract -p summary
demo: all
	@echo '$$ $(MAIN_JOB)' && $(RUN) sh -c '$(MAIN_JOB)'

test: all
	bats=$$(tests/get-bats $(BUILD)/bats) && $(RUN) "$$bats" $(BATSFLAGS) $(TESTS)

accuracy: all
	@$(RUN) tests/accuracy $(ARGS)

paper: all
	@rm -rf $(BUILD)/paper && cp -R man/examples/paper $(BUILD)
	@$(RUN) $(MAKE) -sC $(BUILD)/paper && echo "The files and figures are in $(BUILD)/paper/out."

bench sweep: all $(BUILD)/measure
	@$(RUN):"$(abspath $(BUILD))":"$(PEERS)/bin" PEERS="$(PEERS)" tests/bench/$@ '$(ARGS)'

bench-peers:
	micromamba create -y -p "$(PEERS)" -c conda-forge numpy polars scikit-learn hmmlearn \
		deeptime minisom aeon r-kohonen datamash

fuzz:
	+tests/fuzz/run $(ARGS)

lint:
	clang-format --dry-run -Werror $(SOURCES) $(wildcard lib/*/*.h lib/*/*.inc)
	shellcheck -x $(SCRIPTS)
	mandoc -Tlint -Wwarning $(PAGES)
	printf '%s\n' $(SOURCES) | xargs -P 2 -I FILE clang-tidy --quiet FILE -- $(FLAGS) -fno-caret-diagnostics

install: all
	mkdir -p "$(ROOT)/bin" "$(ROOT)/$(COMPLETIONS)" "$(ROOT)/share/thsom/chains"
	install -m 755 $(PROGRAMS) "$(ROOT)/bin"
	install -m 644 tests/chains/*.mc "$(ROOT)/share/thsom/chains"
	cp -R man/examples "$(ROOT)/share/thsom" && chmod -R a+rX "$(ROOT)/share/thsom"
	for page in $(PAGES); do folder="$(ROOT)/share/man/man$${page##*.}"; \
		mkdir -p "$$folder" && install -m 644 $$page "$$folder" || exit; done
	for program in $(PROGRAMS); do $$program --help | awk -f man/completion.awk \
		>"$(ROOT)/$(COMPLETIONS)/$${program##*/}" || exit; done

uninstall:
	for name in $(notdir $(PROGRAMS)); do rm -f "$(ROOT)/bin/$$name" "$(ROOT)/$(COMPLETIONS)/$$name"; done
	for page in $(notdir $(PAGES)); do rm -f "$(ROOT)/share/man/man$${page##*.}/$$page"; done
	rm -rf "$(ROOT)/share/thsom"

clean:
	rm -rf $(BUILD)

.PHONY: all demo test accuracy paper bench sweep bench-peers fuzz lint install uninstall clean
.SECONDARY:
.DELETE_ON_ERROR:

-include $(OBJECTS:.o=.d) $(wildcard $(BUILD)/cmd/*.d)
