# SPDX-License-Identifier: GPL-2.0
KDIR ?= /lib/modules/$(shell uname -r)/build

.PHONY: all modules tools demo test test-all models coverage lint bench bench-hosted bench-verity clean help

all: modules tools ## build the modules for KDIR, and the tools, into build/

modules:
	@scripts/modules "$(KDIR)" build/modules

tools:
	@$(MAKE) --no-print-directory -C user-tools

demo: ## digest FILES and race fib against workqueues, in a guest
	@scripts/demo $(FILES)

test: ## run every test that CI runs
	@scripts/test

test-all: ## also run the slow tests
	@scripts/test --all

models: ## check the Spin models of the lock-free protocols
	@scripts/models

coverage: ## count the lines of kmod/ that the tests run
	@scripts/coverage

lint: ## run the linters and type checkers
	@scripts/lint

bench: ## run the benchmarks in a guest; ARGS go to "kws bench"
	@scripts/vm --timeout 3600 -- kws bench $(ARGS)

bench-hosted: ## run them natively, beside oneTBB and OpenMP; ARGS may also have --workers N
	@scripts/bench-hosted $(ARGS)

bench-verity: ## compare kws-verity with dm-verity in a guest; ARGS go to scripts/bench-verity
	@scripts/bench-verity $(ARGS)

clean: ## remove build/; the guest kernels stay in the cache
	rm -rf build

help: ## list these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14
