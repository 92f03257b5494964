VERSION = 1.0
PREFIX ?= /usr/local
CFLAGS ?= -O2
BUILD ?= .build

# Without contraction, every instruction set rounds alike and so gives the same bytes.
FLAGS = -std=c11 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -Ilib -pthread \
	-ffp-contract=off -fno-math-errno -Wall -Wextra -Wconversion -Wno-psabi

PROGRAMS = $(patsubst cmd/%.c,$(BUILD)/bin/%,$(wildcard cmd/*.c))
OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(wildcard lib/*/*.c))
COMPILE = mkdir -p $(@D) && $(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# The kernels are compiled once more for each instruction set that dispatch.c can choose.
ifneq ($(filter x86_64%,$(shell $(CC) -dumpmachine)),)
OBJECTS += $(BUILD)/lib/kernel/kernel-avx2.o
endif

all: $(PROGRAMS)

$(BUILD)/%.o: %.c
	$(COMPILE)

$(BUILD)/lib/kernel/kernel-avx2.o: lib/kernel/kernel.c
	$(COMPILE) -mavx2 -DKERNELS=kernels_avx2

$(BUILD)/libthsom.a: $(OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/bin/%: $(BUILD)/cmd/%.o $(BUILD)/libthsom.a
	mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ -lm

clean:
	rm -rf $(BUILD)

.PHONY: all clean
.SECONDARY:
.DELETE_ON_ERROR:

-include $(OBJECTS:.o=.d) $(wildcard $(BUILD)/cmd/*.d)
