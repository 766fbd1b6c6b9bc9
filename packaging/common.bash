# What the scripts that test the package share. Each works in a directory of its own.
set -euo pipefail

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=${VISCELL_BUILD:-$source_dir/build}
script_name=$(basename "$0")
export jobs
jobs=$(nproc)
# A nested build must not inherit the goals, variables or job slots of the make that started this.
unset MAKEFLAGS MFLAGS MAKELEVEL VISCELL_PLUGIN_PATH

fail() {
    echo "$script_name: $*" >&2
    exit 1
}

require_programs() {
    local program
    for program; do command -v "$program" >/dev/null || fail "$program is not installed"; done
}

# Enters an empty directory under the build directory.
enter_work_directory() {
    work=$build_dir/work/$script_name
    [ ! -d "$work" ] || chmod -R u+w "$work"
    rm -rf "$work"
    mkdir -p "$work"
    cd "$work"
}

# Shows the command's output only if it fails.
run_quietly() {
    "$@" >"$work/last.log" 2>&1 || { tail -n 60 "$work/last.log" >&2; fail "failed: $*"; }
}

# expect_output TEXT COMMAND...: the command succeeds, and writes TEXT.
expect_output() {
    run_quietly "${@:2}"
    grep -qF -- "$1" "$work/last.log" || { cat "$work/last.log" >&2; fail "no \"$1\" from: ${*:2}"; }
}

# extract_samples PAGE LANGUAGE [TEXT]: writes each fenced block of the page (that holds TEXT) to a file,
# and lists the files.
extract_samples() {
    awk -v fence="\`\`\`$2" -v required_text="${3:-}" -v stem="$work/$(basename "$1" .md)-" -v extension=".$2" '
        inside && /^ *```/ {
            inside = 0
            if (required_text == "" || index(text, required_text)) { printf "%s", text >file; close(file); print file }
        }
        inside { text = text $0 "\n" }
        NF == 1 && $1 == fence { inside = 1; text = ""; file = stem NR extension }' "$1"
}

with_ccache() { if command -v ccache >/dev/null; then echo "ccache $1"; else echo "$1"; fi; }

# cross_configure HOST OPTION...: configures here for another system, which has cglm and no more.
cross_configure() {
    require_programs clang-22 "$1-ld"
    mkdir include
    ln -s "$(pkg-config --variable=includedir cglm)/cglm" include/cglm
    PKG_CONFIG_LIBDIR=$work/include CONFIG_SHELL=/bin/sh run_quietly /bin/sh \
        "$(realpath --relative-to=. "$source_dir")/configure" --host="$1" --enable-werror \
        --disable-dependency-tracking CC="$(with_ccache clang-22) --target=$1" CGLM_CFLAGS="-isystem include" \
        CGLM_LIBS=" " "${@:2}"
}
