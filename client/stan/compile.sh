#!/bin/sh
# Compiles a Stan program and the bridge into a shared library, with the user's
# CmdStan and its compiler settings. Every client runs this same text, so they
# share one cache.
#
#   sh compile.sh PROGRAM.stan <bridge.cc
#
# The last line of output is the library's path. The line "compiling" comes
# first, unless the library was in the cache. To stop it, send SIGTERM to its
# process group. It fails with a plain message on standard error, and exits with
#   2 where CmdStan or a tool is missing, or the cache cannot be written,
#   3 where the program is wrong, and
#   4 where the C++ compiler fails.
set -u

fail() {
  code=$1
  shift
  echo "$*" >&2
  exit "$code"
}

find_cmdstan() {
  if [ -n "${CMDSTAN:-}" ]; then
    [ -x "$CMDSTAN/bin/stanc" ] ||
      fail 2 "CMDSTAN is $CMDSTAN, which has no bin/stanc; set it to CmdStan's" \
        "folder, and run 'make build' there"
    echo "$CMDSTAN"
    return
  fi
  # CmdStanPy and CmdStanR keep their versions side by side.
  newest=$(printf '%s\n' "${HOME:-}"/.cmdstan/cmdstan-*/bin/stanc | sort -V | tail -n 1)
  for folder in "${CONDA_PREFIX:-/opt/conda}/bin/cmdstan" "${newest%/bin/stanc}" \
    "${HOME:-}/cmdstan" /opt/cmdstan; do
    if [ -x "$folder/bin/stanc" ]; then
      echo "$folder"
      return
    fi
  done
  fail 2 "CmdStan was not found in the conda environment, ~/.cmdstan, ~/cmdstan" \
    "or /opt/cmdstan; install it, or set CMDSTAN to its folder"
}

digest() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi |
    cut -c 1-32
}

# Raise this with any change below that should replace the cached libraries.
recipe=1

# The library exports only the bridge, and carries its own C++ runtime, since
# conda's compiler is often newer than the runtime that the client has loaded.
# CmdStan's SUNDIALS cannot go into a shared library, so a program that uses its
# solvers gets a copy that can.
rules() {
  cat <<'RULES'
ifeq ($(OS),Linux)
bridge_link = -Wl,--version-script="$$work/exports" -Wl,--as-needed -Wl,-z,defs
ifneq ($(shell $(CXX) -print-file-name=libstdc++.a),libstdc++.a)
bridge_link += -static-libstdc++
endif
endif
bridge_solvers = $(patsubst %.o,%.c,$(sort $(SUNDIALS_CVODES) $(SUNDIALS_IDAS) \
  $(SUNDIALS_KINSOL) $(SUNDIALS_NVECSERIAL)))
localmass-bridge:
	$(COMPILE.cpp) -w -fPIC -fvisibility=hidden -o "$$work/bridge.o" "$$work/bridge.cc"
	if nm -u "$$work/bridge.o" | grep -q N_V; then \
	  $(CXX) -w -O2 -fPIC -r -nostdlib $(CPPFLAGS_SUNDIALS) $(INC_SUNDIALS) \
	    -include $(SUNDIALS)/include/stan_sundials_printf_override.hpp \
	    -o "$$work/solvers.o" -x c $(bridge_solvers); fi
	$(CXX) $(CXXFLAGS) -shared $(bridge_link) -o "$$work/library" "$$work"/*.o \
	  $(subst $(LDFLAGS_TBB),,$(LDFLAGS))
RULES
}

cmdstan=$(find_cmdstan) || exit
cmdstan=$(CDPATH='' cd -- "$cmdstan" && pwd -P) || exit 2
version=$(sed -n 's/^CMDSTAN_VERSION := 2\.\([0-9]*\).*/\1/p' "$cmdstan/makefile")
[ "${version:-32}" -ge 32 ] ||
  fail 2 "the CmdStan in $cmdstan is 2.$version, and this needs 2.32 or later"

cache=${XDG_CACHE_HOME:-${HOME:-}/.cache}/localmass/stan
case $cache in /*) ;; *) cache=$PWD/$cache ;; esac
work=
trap 'rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM
work=$(mktemp -d "${TMPDIR:-/tmp}/localmass-stan.XXXXXX") || exit 2
work=$(CDPATH='' cd -- "$work" && pwd) || exit 2
export work
cat >"$work/bridge.cc"

# From the program's own folder, so that the output names no folder.
name=$(basename -- "$1")
case $name in -*) name=./$name ;; esac
(CDPATH='' cd -- "$(dirname -- "$1")" && "$cmdstan/bin/stanc" --name=users_model \
  --include-paths=. --o="$work/program.hpp" "$name") >"$work/log" 2>&1 ||
  fail 3 "$(cat "$work/log")"

# The translation holds everything that the program includes.
key=$({
  echo "$recipe $cmdstan $(uname -sm)"
  cat "$work/program.hpp" "$work/bridge.cc" "$cmdstan/makefile" "$cmdstan/make/local"
} 2>/dev/null | digest)
library=$cache/$key.so

if [ ! -s "$library" ]; then
  { mkdir -p "$cache" && [ -w "$cache" ]; } 2>/dev/null ||
    fail 2 "cannot write to $cache; set XDG_CACHE_HOME to another folder"
  command -v make >/dev/null || fail 2 "compiling needs make, which was not found"
  echo compiling
  # The lock only saves work. What makes a race safe is the renaming below.
  if command -v flock >/dev/null; then
    exec 9>"$cache/$key.lock"
    flock 9 2>/dev/null
  fi
fi
if [ ! -s "$library" ]; then
  echo '{ global: localmass_stan_*; local: *; };' >"$work/exports"
  rules >"$work/rules"
  MAKEFLAGS='' TMPDIR=$work make -s -C "$cmdstan" -f makefile -f "$work/rules" \
    localmass-bridge >"$work/log" 2>&1 ||
    fail 4 "the C++ compiler failed, with the CmdStan in $cmdstan:
$({ grep -E 'error|undefined|not found|No such' "$work/log" || tail "$work/log"; } |
      head -n 5 | cut -c 1-300)"
  partial=$(mktemp "$cache/$key.XXXXXX") || exit 2
  trap 'rm -rf "$work" "$partial"' EXIT
  { cp "$work/library" "$partial" && chmod 755 "$partial" &&
    mv -f "$partial" "$library"; } || exit 2
  rm -f "$cache/$key.lock"
fi
echo "$library"
