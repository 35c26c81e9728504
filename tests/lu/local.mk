if HAVE_CMOCKA
check_PROGRAMS += tests/lu/factors
TESTS += tests/lu/factors tests/lu/factor_launches.py
# The library does not export what this tests.
tests_lu_factors_SOURCES = tests/lu/factors.c codelets/lu/factor.c codelets/lu/matrix.c codelets/lu/substitute.c \
    codelets/lu/tasks.c
nodist_tests_lu_factors_SOURCES = codelets/lu/lu_move.program.c codelets/lu/lu_passes.program.c
tests_lu_factors_CFLAGS = $(AM_CFLAGS) $(CMOCKA_CFLAGS)
tests_lu_factors_LDADD = libyoke.la $(CMOCKA_LIBS) -lm

check_PROGRAMS += tests/lu/solve
TESTS += tests/lu/solve tests/lu/solve_launches.py
tests_lu_solve_SOURCES = tests/lu/solve.c
tests_lu_solve_CFLAGS = $(AM_CFLAGS) $(CMOCKA_CFLAGS)
tests_lu_solve_LDADD = libyoke.la $(CMOCKA_LIBS) -lm
endif
