# Each target installs what it lacks. CMakeLists.txt holds the build itself.
#
#   make               build build/roomtick, the libraries and the games
#   make run           serve the bundled games; ARGS="--port 8000" passes flags on
#   make deb           build the Debian package, build/roomtick_VERSION_ARCH.deb
#   make npm           build the npm package, build/roomtick-VERSION.tgz
#   make test          run every quick test under ASan and UBSan, and each fuzzer briefly
#   make test-slow     run each tests/*/*.slow.mjs, or those in SLOW
#   make test-threads  run the tests of whatever starts a thread under TSan
#   make fuzz          run each fuzzer for FUZZ_SECONDS
#   make lint          check formatting, clang-tidy, ESLint and types
#   make check         lint and test at once
#   make bench         measure Roomtick beside its peers; ARGS="--workloads arena" narrows it

WERROR ?= OFF
FUZZ_SECONDS ?= 60
SLOW ?= $(wildcard tests/*/*.slow.mjs)
THREADED := ^(store_|cluster_|ledger_(http|cluster)|survive_(backend|storage|ranks)|replay_server)
JOBS := $(shell nproc)

# $(call build,FOLDER,CMAKE FLAGS,TARGETS)
build = @cmake -S . -B $(1) -G Ninja --log-level=WARNING -DROOMTICK_WERROR=$(WERROR) $(2) > /dev/null && \
        cmake --build $(1) --target $(3)
sanitized = -DROOMTICK_SANITIZE=ON -DROOMTICK_TESTS=ON
# One more than the cores, as many tests mostly wait.
ctest = ctest --parallel $$(($(JOBS) + 1)) --output-on-failure --no-tests=error --test-dir
run_tests = $(ctest) build/fuzz --tests-regex '_fuzz$$' && $(ctest) build/test
export PATH := $(PATH):$(CURDIR)/build/bin

.PHONY: all run deb npm test test-slow test-threads fuzz lint check bench clean test-programs fuzzers quick-lint
.NOTPARALLEL:

all:
	@scripts/setup build
	$(call build,build,-DROOMTICK_TESTS=OFF,all)

run: all
	build/roomtick serve $(ARGS)

deb: all
	@scripts/setup deb
	rm -f build/*.deb
	cd build && cpack

npm: all
	cd build && npm pack ./web --loglevel=warn

test-programs:
	@scripts/setup test
	$(call build,build/test,$(sanitized),all)

fuzzers:
	@scripts/setup test
	$(call build,build/fuzz,$(sanitized) -DROOMTICK_FUZZ=ON -DROOMTICK_WEB=OFF -DCMAKE_C_COMPILER=clang,fuzzers)

test: test-programs fuzzers
	$(run_tests)

# These have the programs as users do, without sanitizers, and the machine to themselves.
test-slow: deb
	@scripts/setup test
	@scripts/setup slow
	$(call build,build,-DROOMTICK_TESTS=ON,all)
	@failed=; for test in $(SLOW); do node $$test || failed="$$failed $$test"; done; \
	    [ -z "$$failed" ] || { echo "Failed:$$failed"; exit 1; }

# Reports go to files, since a test keeps its server's output to itself.
test-threads:
	@scripts/setup test
	$(call build,build/threads,-DROOMTICK_TESTS=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-fsanitize=thread,all)
	@rm -f build/threads/race.*
	TSAN_OPTIONS=log_path=$(CURDIR)/build/threads/race $(ctest) build/threads --tests-regex '$(THREADED)'; \
	    tests=$$?; ! cat build/threads/race.* 2> /dev/null && exit $$tests

fuzz: fuzzers
	for fuzzer in build/fuzz/tests/fuzz/*_fuzz; do \
	    $$fuzzer -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=build/fuzz/ $$fuzzer.corpus || exit 1; \
	done

quick-lint: test-programs fuzzers
	@scripts/setup lint
	$(call build,build/test,,bench_programs)
	scripts/lint

lint: quick-lint
	scripts/tidy

# Many tests mostly wait. clang-tidy runs beside them, and gets only the time that they leave.
check: quick-lint
	chrt --idle 0 scripts/tidy > build/tidy.log 2>&1 & \
	    $(run_tests); tests=$$?; wait $$!; tidy=$$?; cat build/tidy.log; exit $$((tests || tidy))

bench: all
	@scripts/setup bench
	$(call build,build,,bench_programs)
	bench/run $(ARGS)

clean:
	rm -rf build
