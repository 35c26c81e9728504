# The fuzzer that tools/fuzz runs: the programs and all readers in one file, built by clang with the sanitizers.
EXTRA_DIST += tests/fuzz/fuzz.c tests/fuzz/targets tests/fuzz/words tests/fuzz/seeds

fuzz_parts = yoke_2sls yoke_green yoke_isodata yoke_krige yoke_life yoke_mcsolve yoke_meta yoke_mpdata yoke_qmc \
    libyoke_cli_la $(patsubst %,apps_io_lib%_la,files geo image matrix patterns system volume)
fuzz_sources = tests/fuzz/fuzz.c runtime/history.c runtime/files.c \
    $(filter-out apps/cli/main.c,$(filter %.c,$(foreach part,$(fuzz_parts),$($(part)_SOURCES))))
fuzz_objects = $(fuzz_sources:%.c=fuzz/%.o)
fuzz_compiler = clang -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

# Each main() is named after its folder, fuzz.c says how much memory the machine has, and limits come within reach.
$(fuzz_objects): fuzz/%.o: %.c config.h
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(fuzz_compiler) -std=c11 -w -MMD -MP $(DEFS) -I. $(AM_CPPFLAGS) \
	    $(filter-out $(OPENMP_CFLAGS),$(runtime_cflags)) $(GDAL_CFLAGS) $(NETCDF_CFLAGS) $(PNG_CFLAGS) \
	    $(JANSSON_CFLAGS) -Dmain=main_$(notdir $(@D)) -Dyoke_available_bytes=fuzz_available_bytes \
	    -Dsysconf=fuzz_sysconf -DTABLE_MAX_COLUMNS=64 -DMARKET_BUFFER_BYTES=256 -c $< -o $@
-include $(fuzz_objects:.o=.d)

fuzz/fuzz: $(fuzz_objects) | libyoke.la
	$(AM_V_GEN)$(fuzz_compiler) $(fuzz_objects) -L.libs -Wl,-rpath,$(abs_builddir)/.libs $(RUN_PATHS) -lyoke \
	    $(JANSSON_LIBS) $(PNG_LIBS) $(ZLIB_LIBS) -lgif -ldl -o $@
CLEANFILES += fuzz/fuzz $(fuzz_objects) $(fuzz_objects:.o=.d)
