# shellcheck shell=bash
# Sourced from the project's root. Gets the programs that tests and benchmarks drive, into target/tools.

tools=$PWD/target/tools
mkdir -p "$tools"
export PATH=$tools/node/bin:$tools/python/bin:$PATH

# from_conda FOLDER PACKAGE...
from_conda() {
  local conda
  conda=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "Install ${*:2}, or micromamba so that this script can." >&2
    return 1
  }
  "$conda" create --quiet --yes --prefix "$tools/$1" --override-channels --channel conda-forge "${@:2}" >&2
}

# from_apt PACKAGE: fails where there is no apt-get, or no way to be root.
from_apt() {
  local install="apt-get update --quiet && apt-get install --quiet --yes --no-install-recommends $1"
  command -v apt-get >/dev/null && if ((EUID == 0)); then sh -c "$install"; else sudo sh -c "$install"; fi
}

# need_node FOLDER: Node.js 26 or later, and the locked packages of the folder.
need_node() {
  node -e 'process.exit(parseInt(process.versions.node) < 26 ? 1 : 0)' 2>/dev/null || from_conda node 'nodejs=26'
  hash -r
  [[ $1/node_modules/.package-lock.json -nt $1/package-lock.json ]] || npm ci --loglevel=error --no-audit --no-fund --prefix "$1" >&2
}

# The Python packages of the client tests and the checks.
need_python() {
  [[ $tools/python/installed -nt tests/clients/requirements.txt ]] && return
  python3 -m venv "$tools/python"
  "$tools/python/bin/pip" install --quiet --requirement tests/clients/requirements.txt
  touch "$tools/python/installed"
  hash -r
}
