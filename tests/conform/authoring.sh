#!/usr/bin/env bash
# Follows docs/plugins.md as a plugin author would, with the command in the build tree.
# shellcheck source=packaging/common.bash
. "$VISCELL_SOURCE/packaging/common.bash"

enter_work_directory
viscell=$build_dir/viscell
guide=$source_dir/docs/plugins.md
export CC=$VISCELL_CC CFLAGS="-Wall -Wextra -Wpedantic -Werror" CONFORM_FLAGS="--scenes 4"
# An installed viscell must not be used instead of this one.
export PKG_CONFIG_LIBDIR=$work PKG_CONFIG_PATH=

# expect_status STATUS TEXT COMMAND...: fails unless COMMAND exits with STATUS and prints TEXT.
expect_status() {
    local status=0
    "${@:3}" >out 2>&1 || status=$?
    if [ "$status" != "$1" ] || ! grep -qF -- "$2" out; then
        cat out >&2
        fail "expected status $1 and \"$2\", got $status from: ${*:3}"
    fi
}

run_quietly "$viscell" new-plugin my-grid
[ "$(wc -l <my-grid/my-grid.c)" -le 100 ] || fail "the new plugin is longer than 100 lines"
expect_output "my-grid conforms" make -C my-grid check
echo "/* mine */" >>my-grid/my-grid.c
expect_status 2 "File exists" "$viscell" new-plugin my-grid
grep -qF "/* mine */" my-grid/my-grid.c || fail "new-plugin overwrote a file"
for name in "" 9lives ../up 'a"b' "a b"; do expect_status 2 "not a valid NAME" "$viscell" new-plugin "$name"; done
expect_status 2 'did you mean "octree"' "$viscell" conform octre
expect_status 2 "text, tap or junit" "$viscell" conform octree --format yaml
expect_output "bands conforms" "$viscell" conform "$build_dir/examples/.libs/bands.so" --scenes 4

# A plugin with data of its own is tested on a level, against that level's occluders.
run_quietly "$viscell" new-plugin vault
cp "$(extract_samples "$guide" c "VC_PLUGIN(vault)")" vault/vault.c
cp "$(extract_samples "$guide" json acme.vault)" vault/vault.json
cd vault
expect_output "vault conforms" make check CONFORM_FLAGS="--level vault.json"
grep -q "its own verdicts on Cells: [1-9][0-9]*% invisible" "$work/last.log" || fail "vault hid nothing"
expect_status 1 "not exercised: it reads acme.vault/1" "$viscell" conform ./vault.so --scenes 1
sed 's/"occluder": true/"occluder": false/' vault.json >glass.json
expect_status 1 "not ok 8 - lost" "$viscell" conform ./vault.so --level glass.json --format tap --scenes 16
expect_status 1 '<failure message="entity' "$viscell" conform ./vault.so --level glass.json --format junit --scenes 16
if command -v xmllint >/dev/null; then run_quietly xmllint --noout out; fi
cd ..

# A failure is shrunk to one entity. In a replay, the broken plugin culls it and the octree keeps it.
cat >>my-grid/my-grid.c <<'C'
static uint32_t narrow(const void *self, const vc_pass *pass, uint32_t *ids, uint32_t count) {
    const vc_box *boxes = ((const uniform_grid *)self)->host->world->boxes;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) /* culls flat boxes */
        if (pass->observer->volume.radius || boxes[ids[i]].min[0] < boxes[ids[i]].max[0]) ids[kept++] = ids[i];
    return kept;
}
C
sed -i -e 's/^VC_PLUGIN(my_grid) = {/static uint32_t narrow(const void *, const vc_pass *, uint32_t *, uint32_t);\n&/' \
    -e 's/\.accepts = accepts,/& .narrow = narrow,/' my-grid/my-grid.c
run_quietly make -C my-grid
expect_status 1 "camera lines:" "$viscell" conform my-grid/my-grid.so --scenes 1 --save failed
replay=("$viscell" query failed/lost.json --cameras failed/lost.jsonl --cells)
[ "$("${replay[@]}" my-grid/my-grid.so | tr -d ' ')" = '{"visible":[]}' ] || fail "the broken plugin keeps the entity in the replay"
[ "$("${replay[@]}" octree | tr -d ' ')" = '{"visible":[0]}' ] || fail "the scene is not one entity in view"
