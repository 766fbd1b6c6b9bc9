# The parts of `./run check`. That script sources this one, and has configure, compile and log.

list_sources() {
    (cd "$root" && find . -name build -prune -o -name '.?*' -prune -o -type f \
        \( -name '*.c' -o -name '*.cpp' -o -name '*.h' -o -name '*.inc' \) -print | sort)
}

# run_suites DIRECTORY [MAKE ARGUMENT...]: runs `make check` there, and prints Check's line for each program.
run_suites() {
    local directory=$1 status=0
    shift
    rm -f "$directory"/tests/*.log
    make -C "$directory" -s -j"$jobs" WERROR=-Werror "$@" check >"$directory/check.out" 2>&1 || status=$?
    if [ $status != 0 ]; then
        grep -v '^  [A-Z]* ' "$directory/check.out" || :
        [ ! -e "$directory/test-suite.log" ] || cat "$directory/test-suite.log"
        return $status
    fi
    (cd "$directory" && grep -E '^[0-9]+%: Checks|^not run' tests/*.log)
}

check_tests() {
    compile WERROR=-Werror benches
    run_suites "$build"
}

check_demo() { compile WERROR=-Werror check-demo; }

# This is also the build with clang's warnings. -MJ records how each file is compiled, for clang-tidy.
# The C++ parts are loaded by C programs, which lack the run time for two of the checks.
compile_asan() {
    local flags="-O1 -DVC_DEBUG -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all" goal
    configure "$build/asan" CC=clang-22 CXX=clang++-22 CFLAGS="$flags" CXXFLAGS="$flags -fno-sanitize=vptr,function"
    for goal; do
        # shellcheck disable=SC2016
        make -C "$build/asan" -s -j"$jobs" WERROR=-Werror 'CPPFLAGS=-MJ $@.command' TESTS= "$goal" >/dev/null
    done
}

check_asan() {
    compile_asan check
    run_suites "$build/asan"
}

check_tsan() {
    local flags="-O1 -gline-tables-only -fsanitize=thread"
    configure "$build/tsan" CC=clang-22 CXX=clang++-22 CFLAGS="$flags" CXXFLAGS="$flags" --without-sdl2
    # TSan's memory layout does not allow for the address randomisation of newer kernels.
    make -C "$build/tsan" -s -j"$jobs" WERROR=-Werror >/dev/null
    VISCELL_TEST_SCENES=3 setarch -R bash -c "$(declare -f run_suites); jobs=$jobs; run_suites \"\$@\"" - "$build/tsan" \
        TESTS='$(THREAD_TESTS)' check_PROGRAMS='$(THREAD_TESTS)'
}

check_lint() {
    cd "$root"
    tests/check-layers
    grep -rlE --exclude-dir={build,build-aux,.git} --exclude='configure*' '^#!.*bin/(env )?(ba)?sh' . |
        xargs shellcheck --external-sources --shell=bash
    list_sources | xargs clang-format-22 --dry-run --Werror
    compile_asan check benches
    { echo '[' && find "$build/asan" -name '*.command' -exec cat {} + | sort -u -t, -k2,2 && echo ']'; } \
        >"$build/asan/compile_commands.json"
    # A file that this build does not compile gets the flags of a neighbour, and stb's headers.
    list_sources | grep -E '\.(c|cpp)$' |
        xargs -P "$jobs" -n 8 clang-tidy-22 --quiet -p "$build/asan" \
            --extra-arg="-isystem$(pkg-config --variable=includedir stb)" 2>&1 |
        { grep -vE ' generated\.$|] Processing file ' || :; }
}

check_linking() {
    compile WERROR=-Werror
    "$root/packaging/check-abi"
    "$root/packaging/check-static"
}

# This part builds the project four more times, so it runs only when named.
check_packaging() {
    compile WERROR=-Werror
    for script in "$root"/packaging/check-*; do "$script"; done
}

run_parts() {
    local part start
    for part; do
        if ! declare -F "check_$part" >/dev/null; then
            log "unknown part \"$part\""
            print_usage >&2
            exit 2
        fi
        start=$SECONDS
        "check_$part"
        log "$part: passed in $((SECONDS - start)) s"
    done
}

# With no arguments, the parts that use build/ run beside those that use Clang's directories. Each
# has serial phases, such as configuring and linking, which would leave cores idle.
check() {
    local pid pids=() status=0
    if [ $# -gt 0 ]; then
        run_parts "$@"
        return
    fi
    configure "$build"
    run_parts tests demo linking &
    pids+=($!)
    run_parts asan lint tsan &
    pids+=($!)
    for pid in "${pids[@]}"; do wait "$pid" || status=$?; done
    return $status
}
