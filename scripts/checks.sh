# shellcheck shell=bash
# What .ci/run and check_release.sh share: how they build, and which system tests each runs. Source it from the root.
# shellcheck disable=SC2034  # the lists are for those scripts
source scripts/packages.sh

usual_system_tests=(install intel gguf)
other_system_tests=(aarch64 browser ssh slurm acl registers clblast fetch_content python transformers)

install_missing ccache
export CI=true CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CXX_COMPILER_LAUNCHER=ccache

step() {
  local started=$SECONDS
  "$@"
  echo "== $* took $((SECONDS - started)) s"
}
