#!/usr/bin/env bash
# In a small version of each generated scene, `occlusion` culls nothing that rays see, and more than
# the frustum does.
# shellcheck source=packaging/common.bash
. "$VISCELL_SOURCE/packaging/common.bash"

count_visible_ids() {
    "$build_dir/viscell" query "$1" --cameras cameras.jsonl --cells "$2" | tr -cd , | wc -c
}

enter_work_directory
for type in terrain voxel town; do
    "$build_dir/levels/make-scene" $type 3 >$type.json
    rm -f cameras.jsonl
    run_quietly "$build_dir/viscell" compare $type.json --no-bake --poses 12 --cells occlusion \
        --save-cameras cameras.jsonl
    kept_count=$(count_visible_ids $type.json occlusion)
    frustum_count=$(count_visible_ids $type.json octree)
    [ $((10 * kept_count)) -lt $((9 * frustum_count)) ] ||
        fail "$type: occlusion keeps $kept_count of the frustum's $frustum_count entities"
done
