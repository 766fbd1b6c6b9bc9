#!/usr/bin/env bash
# Compiles the public headers and the manual's code samples, and runs the examples, as a user would.
# shellcheck source=packaging/common.bash
. "$VISCELL_SOURCE/packaging/common.bash"

enter_work_directory
read -ra cc <<<"$VISCELL_CC"
read -ra cxx <<<"$VISCELL_CXX"
strict=(-Wall -Wextra -Wpedantic -Werror -I"$source_dir/include")

for header in "$source_dir"/include/viscell/*.h; do
    echo "#include <viscell/${header##*/}>" >"header-${header##*/}.c"
done
run_quietly "${cc[@]}" -std=c11 "${strict[@]}" -fsyntax-only header-*.c
cat header-*.c >headers.cpp
run_quietly "${cxx[@]}" -std=c++17 "${strict[@]}" -fsyntax-only headers.cpp

# Each public function that takes a pointer must be in a test of NULL arguments.
while read -r name; do
    grep -qw "$name" "$source_dir"/tests/{core,level}/arguments.c || fail "$name is in no arguments.c"
done < <(sed -n 's/^VC_API [^(]*\b\(vc_[a-z_]*\)(.*[*[].*/\1/p' "$source_dir"/include/viscell/*.h)

# A sample may leave later members of a struct zero, as the headers invite.
strict+=(-Wno-missing-field-initializers -I"$source_dir")
for page in "$source_dir"/README.md "$source_dir"/docs/*.md; do extract_samples "$page" c; done >list
mapfile -t files <list
[ "${#files[@]}" -gt 2 ] || fail "the docs' samples were not found"
run_quietly "${cc[@]}" -std=c11 "${strict[@]}" -O0 -c "${files[@]}"

core=$build_dir/core/.libs
run_quietly "${cc[@]}" -std=c11 "${strict[@]}" "$(extract_samples "$source_dir/README.md" c "int main")" \
    -L"$core" -Wl,-rpath,"$core" -lviscell -lm -o readme
run_quietly ./readme

examples=$build_dir/examples
expect_output "was drawn 2 times" "$examples/render_loop"
expect_output "door open, desk: visible" "$examples/rooms_in_code"
expect_output "door open, safe: culled by portal" "$examples/rooms_in_code"
expect_output "door closed, desk: culled by portal" "$examples/rooms_in_code"
diff <("$examples/swap_schemes") - <<'TEXT' || fail "swap_schemes wrote something else"
quadtree: 50 of 100
octree,absportal: 5 of 100
unknown plugin "quadtre"; did you mean "quadtree"?
octree,absportal: 5 of 100
TEXT
