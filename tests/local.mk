# Unit tests are cmocka programs. Tests of whole programs are Python files that need only the standard library.
# Either kind exits with 77 to skip, and finds its surroundings through these variables, which a bundle sets too.
# PoCL's cache stays in the user's home, so that all tests and build trees share one compilation of each kernel.
AM_TESTS_ENVIRONMENT = export YOKE_BIN='$(tested_bin)' YOKE_TESTS='$(abs_builddir)/tests' \
    YOKE_SAMPLES='$(abs_srcdir)/samples' YOKE_REFERENCE="$${YOKE_REFERENCE:-$(abs_srcdir)/../shared/reference}" \
    PYTHONPATH='$(abs_srcdir)/tests' PYTHONDONTWRITEBYTECODE=1 STARPU_HOME='$(abs_builddir)/tests/home' \
    YOKE_SIMULATED="$${YOKE_SIMULATED:-$(pkglibexecdir)/simulated}" \
    STARPU_BIN='$(STARPU_BIN)' POCL_KERNEL_CACHE=1 YOKE_TUNING=off;
tested_bin = $(abs_builddir)
TEST_EXTENSIONS = .py
PY_LOG_COMPILER = $(PYTHON)
EXTRA_DIST += tests/fixture.h $(wildcard $(srcdir)/tests/*/*.py)

include tests/runtime/local.mk
include tests/fit/local.mk
include tests/fuzz/local.mk
include tests/io/local.mk
include tests/programs/local.mk
include tests/installed/local.mk
include tests/simulate/local.mk
include tests/study/local.mk
include tests/platforms/local.mk
include tests/tune/local.mk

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
