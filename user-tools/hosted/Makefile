# SPDX-License-Identifier: GPL-2.0
# kws in user space: the kernel's sources, unchanged, on shim/.
#
#   make [WERROR=1]         ../../build/hosted/plain/{bench,suites}
#   make peers              tbb.so, omp.so and omp-gnu.so beside them
#   make BUILD=address      the first two in ../../build/hosted/address/; or BUILD=thread
#   make BUILD=sim          ../../build/hosted/sim/simulate

BUILD ?= plain
top := ../..
out := $(top)/build/hosted/$(BUILD)

CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
# LLVM's runtime also has GCC's entry points, so both run the same object code.
LIBOMP ?= -l:libomp.so.5

flags_address := -fsanitize=address,undefined -fno-sanitize=alignment -fno-sanitize-recover=all
flags_thread := -fsanitize=thread -Wno-tsan
flags_sim := -DSHIM_SIMULATED
# Every <linux/...> header that the C library does not have is an empty file.
cppflags := -D_GNU_SOURCE $(addprefix -I$(top)/,kmod/include kmod uapi user-tools/lib) \
	-idirafter $(out)/empty $(CPPFLAGS)
warnings := -Wall $(if $(filter 1,$(WERROR)),-Werror)
# The kernel's sources count on the first three.
dialect := -std=gnu11 -fno-strict-aliasing -fno-strict-overflow -fno-delete-null-pointer-checks \
	-ftls-model=local-exec
compile = $(CC) $(cppflags) $(warnings) $(dialect) $(CFLAGS) $(flags_$(BUILD)) -MMD -MP -c
link = $(CC) $(CFLAGS) $(flags_$(BUILD)) $(LDFLAGS) -pthread
shared := -fPIC -fvisibility=hidden $(cppflags) $(warnings) -Wextra -MMD -MP

# $(call objects,PATTERNS,NAMES-LEFT-OUT)
objects = $(patsubst $(top)/%.c,$(out)/%.o,$(filter-out $(foreach name,$2,%/$(name).c), \
	$(foreach pattern,$1,$(sort $(wildcard $(top)/$(pattern).c)))))

kws := $(call objects,user-tools/hosted/shim/* kmod/layout kmod/main \
	$(foreach layer,cpu job sched pool algo,kmod/$(layer)/*), \
	annex cgroup debug_fork debug_job freezer tenant trace)
bench := $(call objects,kmod/bench/* user-tools/hosted/*,chunks neighbours nuisance suites)
command := $(call objects,user-tools/cli/*/* user-tools/lib/*,bench/device top/screen trace/record)
# The stand-in's runner must come first, and its end last.
suites := $(call objects,$(addprefix kunit/suites/,standin/runner rig deque victims join stack \
	spawn program bag worklist algo_* standin/end) user-tools/hosted/suites)
sim := $(call objects,user-tools/hosted/sim/*)
omp := $(call objects,user-tools/hosted/peers/*)

stamp := $(out)/flags
settings := $(compile) $(link) $(CXXFLAGS)

.PHONY: all peers print-cflags FORCE
.DELETE_ON_ERROR:

all: $(addprefix $(out)/,$(if $(filter sim,$(BUILD)),simulate,bench suites))

peers: $(out)/tbb.so $(out)/omp.so $(out)/omp-gnu.so

print-cflags: $(stamp)
	@echo $(cppflags) -fopenmp

$(stamp): FORCE
	@mkdir -p $(out)/empty/linux/sched $(out)/empty/trace
	@grep -rhoP '#include <\K(linux|trace)/[^>]*' $(top)/kmod $(top)/kunit | sort -u | \
		while read -r name; do [ -e $(out)/empty/$$name ] || touch $(out)/empty/$$name; done
	@echo '$(settings)' | cmp -s - $@ || echo '$(settings)' >$@

$(out)/kmod/%.o: as_kernel := -include shim/kernel.h -DSHIM_MODULE=kws
$(out)/kunit/%.o: as_kernel := -include shim/kernel.h -DSHIM_MODULE=suites

$(out)/%.o: $(top)/%.c $(stamp)
	@mkdir -p $(@D)
	$(compile) $(as_kernel) -o $@ $<

$(out)/command.a: $(command)
	rm -f $@
	$(AR) rcs $@ $^

$(out)/bench: $(kws) $(bench) $(out)/command.a
	$(link) -o $@ $^ -ljson-c -lm

# The victims' suite includes their source.
$(out)/suites: $(filter-out %/victims.o,$(kws)) $(suites)
	$(link) -o $@ $^

$(out)/simulate: $(filter-out %/host.o,$(kws)) $(sim)
	$(link) -o $@ $^

$(omp): $(out)/%.o: $(top)/%.c $(stamp)
	@mkdir -p $(@D)
	$(CC) $(shared) $(CFLAGS) -ftls-model=initial-exec -fopenmp -c -o $@ $<

$(out)/omp.so: $(omp)
	$(CC) $(LDFLAGS) -shared -z defs -o $@ $^ $(LIBOMP)

$(out)/omp-gnu.so: $(omp)
	$(CC) $(LDFLAGS) -shared -z defs -o $@ $^ -lgomp

$(out)/tbb.so: peers/tbb.cc $(stamp)
	$(CXX) -std=gnu++17 $(shared) $(CXXFLAGS) $(LDFLAGS) -shared -z defs -o $@ $< -ltbb

-include $(wildcard $(out)/*.d $(patsubst %.o,%.d,$(kws) $(bench) $(command) $(suites) $(sim) $(omp)))
