dnl --enable-sanitizers builds with AddressSanitizer and UBSan, and makes every finding fatal. -Og compiles the kernels
dnl in less than half the time of -O1, and removes fewer faulty accesses. This comes before the compiler is set up.
AC_DEFUN([YOKE_SANITIZERS_OPTION], [
    AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with AddressSanitizer and UBSan])],
        [], [enable_sanitizers=no])
    AS_IF([test "$enable_sanitizers" = yes], [
        AC_DEFINE([HAVE_SANITIZERS], [1], [Build with AddressSanitizer and UBSan.])
        : "${CFLAGS=-Og -g1}" "${with_cuda=no}"
        AC_SUBST([SANITIZER_FLAGS], ["-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"])
        CFLAGS="$CFLAGS $SANITIZER_FLAGS -fno-omit-frame-pointer"])
    AM_CONDITIONAL([SANITIZERS], [test "$enable_sanitizers" = yes])])
