# SPDX-License-Identifier: GPL-2.0
KDIR ?= /lib/modules/$(shell uname -r)/build

.PHONY: all modules tools install uninstall deb demo test test-all models coverage lint format \
	compile_commands.json bench bench-hosted bench-verity bench-crypto clean help

all: modules tools ## build the modules for KDIR, and the tools, into build/

modules: ## only the modules
	@scripts/modules "$(KDIR)" build/modules

tools: ## only the kws command and libkws
	@$(MAKE) --no-print-directory -C user-tools

install: ## install under DESTDIR and PREFIX; on the system itself, DKMS builds the modules
	@scripts/packaging/install

uninstall: ## undo that, given the same DESTDIR and PREFIX
	@scripts/packaging/install --undo

deb: ## build Debian packages into build/deb
	@scripts/packaging/deb build/deb

demo: ## digest FILES and race fib against workqueues, in a guest; KERNEL=newest chooses its kernel
	@scripts/demo $(if $(KERNEL),--kernel $(KERNEL)) $(FILES)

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

format: ## run clang-format on the lines that differ from HEAD
	@scripts/format

compile_commands.json: ## describe the modules and the tools to clangd
	@scripts/compile-commands "$(KDIR)"

bench: ## run the benchmarks in a kernel, under KVM or else in User-Mode Linux; ARGS go to "kws bench"
	@scripts/vm --kernel fastest --timeout 3600 -- kws bench $(ARGS)

bench-hosted: ## run them in a process, beside oneTBB and OpenMP; ARGS may also have --workers N
	@scripts/bench-hosted $(ARGS)

bench-verity: ## compare kws-verity with dm-verity in a guest; ARGS go to scripts/bench-verity
	@scripts/bench-verity $(ARGS)

bench-crypto: ## compare ciphers with and without kws_crypto in a guest; ARGS go to scripts/bench-crypto
	@scripts/bench-crypto $(ARGS)

clean: ## remove build/; the guest kernels stay in the cache
	rm -rf build

help: ## list these targets
	@sed -n 's/^\([a-z_.-]*\):.*## /\1\t/p' Makefile | expand -t 23
