# What the scripts for other platforms share. Each takes no argument for a sample, or `whole`.
# shellcheck shell=bash

cd "$(dirname "$0")/.." || exit

extent=${1:-sample}
[[ $extent == @(sample|whole) ]] || {
  echo "usage: $0 [whole]" >&2
  exit 2
}
# shellcheck disable=SC2034 # The scripts use it.
built=$(realpath --canonicalize-missing "${CARGO_TARGET_DIR:-target}")

step() {
  printf '\n== [%d s] %s\n' "$SECONDS" "$*"
  "$@"
}

install_target() {
  [[ -d $(rustc --print target-libdir --target "$1") ]] || rustup target add "$1"
}

install_packages() {
  local as_root=() apt=(apt-get --quiet --option DPkg::Lock::Timeout=600)
  ((EUID == 0)) || as_root=(sudo)
  [[ $(dpkg-query --show --showformat='${db:Status-Status} ' "$@" 2>&1) == +("installed ") ]] && return
  "${as_root[@]}" "${apt[@]}" update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive "${apt[@]}" install --yes --no-install-recommends "$@"
}

# run_suites COMMAND...: the portable form of the official suites.
run_suites() {
  suites/portable/run "${extent/sample/light}" "$@"
}

# expect TEXT COMMAND...: the command must print the text, whatever its status.
expect() {
  local text=$1 output
  shift
  output=$("$@" 2>&1 </dev/null) || true
  [[ $output == *"$text"* ]] || {
    printf '%s\ndid not print: %s\nbut:\n%s\n' "$*" "$text" "$output"
    return 1
  }
}
