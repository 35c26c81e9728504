# Unit tests are cmocka programs. Tests of whole programs are Python files that need only the standard library.
# Either kind exits with 77 to skip, and finds its surroundings through these variables, which a bundle sets too.
# PoCL's cache stays in the user's home, so that all tests and build trees share one compilation of each kernel.
AM_TESTS_ENVIRONMENT = export YOKE_BIN='$(tested_bin)' YOKE_TESTS='$(abs_builddir)/tests' \
    YOKE_SAMPLES='$(abs_srcdir)/samples' YOKE_REFERENCE="$${YOKE_REFERENCE:-$(abs_srcdir)/../shared/reference}" \
    PYTHONPATH='$(abs_srcdir)/tests' PYTHONDONTWRITEBYTECODE=1 STARPU_HOME='$(abs_builddir)/tests/home' \
    YOKE_SIMULATED="$${YOKE_SIMULATED:-$(pkglibexecdir)/simulated}" \
    STARPU_BIN='$(STARPU_BIN)' POCL_KERNEL_CACHE=1 YOKE_TUNING=off $(sanitizer_settings);
tested_bin = $(abs_builddir)
TEST_EXTENSIONS = .py
PY_LOG_COMPILER = $(PYTHON)
# A finding gets a status that no test expects. An absurd allocation fails, as it does without the sanitizers.
if SANITIZERS
sanitizer_settings = ASAN_OPTIONS="exitcode=86:allocator_may_return_null=1:$$ASAN_OPTIONS" \
    UBSAN_OPTIONS="exitcode=86:print_stacktrace=1:$$UBSAN_OPTIONS" \
    LSAN_OPTIONS="suppressions=$(abs_srcdir)/tests/leaks.supp:print_suppressions=0:$$LSAN_OPTIONS"
endif
EXTRA_DIST += tests/leaks.supp tests/fixture.h $(wildcard $(srcdir)/tests/*/*.py)

include tests/runtime/local.mk
include tests/faults/local.mk
include tests/fit/local.mk
include tests/fuzz/local.mk
include tests/io/local.mk
include tests/programs/local.mk
include tests/installed/local.mk
include tests/simulate/local.mk
include tests/study/local.mk
include tests/platforms/local.mk
include tests/tune/local.mk

# The unit tests, and those of each program's usage and faults.
brief_tests = $(filter-out %.py,$(TESTS)) $(filter-out tests/fit/%,$(filter %/usage.py %/program.py,$(TESTS))) \
    tests/faults/disk.py tests/faults/endings.py tests/faults/inputs.py
check-briefly:
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(brief_tests)'
.PHONY: check-briefly

# Copies the tests into a bundle, with a list of them.
bundle-tests: $(check_PROGRAMS) $(check_LTLIBRARIES)
	for test in $(check_PROGRAMS); do \
	    $(MKDIR_P) "$(BUNDLE)/$$(dirname $$test)" && \
	    $(LIBTOOL) --quiet --mode=install $(INSTALL) $$test "$(BUNDLE)/$$test" || exit; done
	cd $(srcdir) && find tests -name '*.py' -exec cp --parents {} "$(BUNDLE)" \;
	printf '%s\n' $(TESTS) >"$(BUNDLE)/tests/list"
.PHONY: bundle-tests

clean-local:
	rm -rf tests/home
