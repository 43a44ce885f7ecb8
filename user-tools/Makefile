# SPDX-License-Identifier: MIT
# libkws, the kws command and the user-space test programs.
#
#   make [WERROR=1]    ../build/tools/{kws,libkws.a}
#   make tests         ../build/tools/tests/*
#   make print-cflags  the preprocessor flags, for clang-tidy

out := ../build/tools

CFLAGS ?= -O2 -g
# Absolute, so that print-cflags serves a caller in any folder.
cppflags := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-I'$(CURDIR)/../uapi' -I'$(CURDIR)/lib' $(CPPFLAGS)
warnings := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes \
	$(if $(filter 1,$(WERROR)),-Werror)
compile = $(CC) $(cppflags) $(warnings) $(CFLAGS) -MMD -MP

objects = $(patsubst %.c,$(out)/obj/%.o,$(sort $(wildcard $1/*.c)))
lib_objects := $(call objects,lib)
cli_objects := $(call objects,cli)
tests := $(patsubst %.c,$(out)/%,$(wildcard tests/*.c))
tests32 := $(filter %32,$(tests))

# The stamp changes with the flags and the list of sources, so that WERROR=1
# looks at every file again and a deleted source leaves the archive.
stamp := $(out)/flags
settings := $(subst ',,$(compile) $(LDFLAGS) $(LDLIBS) $(lib_objects) $(cli_objects))

.PHONY: all tests print-cflags clean FORCE
.DELETE_ON_ERROR:

all: $(out)/kws $(out)/libkws.a

tests: $(tests)

print-cflags:
	@echo $(cppflags)

clean:
	rm -rf $(out)

$(stamp): FORCE
	@mkdir -p $(out)/obj/lib $(out)/obj/cli $(out)/obj/tests $(out)/tests
	@echo '$(settings)' | cmp -s - $@ || echo '$(settings)' >$@

$(out)/obj/%.o: %.c $(stamp)
	$(compile) -c -o $@ $<

$(out)/libkws.a: $(lib_objects) $(stamp)
	rm -f $@
	$(AR) rcs $@ $(lib_objects)

$(out)/kws: $(cli_objects) $(out)/libkws.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -ljson-c -llz4 -lzstd -lm $(LDLIBS)

$(filter-out $(tests32),$(tests)): $(out)/%: $(out)/obj/%.o $(out)/libkws.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ -lcmocka $(LDLIBS)

# Static, so that a guest needs no 32-bit libraries.
$(tests32): $(out)/%: %.c $(stamp)
	$(compile) -MF $(out)/obj/$*.d -m32 -static -o $@ $<

-include $(wildcard $(out)/obj/*/*.d)
