# Sourced by `run` and `test`. Makes .venv with this checkout in it, and sees to an OpenCL driver.
# All its talk goes to stderr, so that stdout holds results alone.

root=$(CDPATH= cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

say() {
    echo "clsoftmax: $*" >&2
}

# Fails where there is no apt, or no way to become root.
apt_install() {
    command -v apt-get >/dev/null || return 1
    local as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq >&2 </dev/null || true  # A stale extra source is no matter.
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null </dev/null
}

pip_install() {
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$@" >&2 </dev/null
}

make_environment() {
    # The stamp is written last, so that an interrupted install is done again.
    local stamp=$venv/installed-from wanted
    wanted=$(echo "$root"; cat "$root/pyproject.toml")
    [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ] || return 0

    local python=${PYTHON:-python3}
    if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then
        say "Python 3.10 or later is needed; set PYTHON to one"
        exit 1
    fi
    if ! "$python" -c 'import ensurepip' 2>/dev/null && ! apt_install python3-venv; then
        say "$python cannot make environments; install its venv module (python3-venv)"
        exit 1
    fi
    say "installing into $venv"
    "$python" -m venv "$venv"
    pip_install --editable "$root"
    echo "$wanted" >"$stamp"
}

opencl_works() {
    "$venv/bin/python" -c '
import sys
from clsoftmax._runtime.devices import devices, fault_of
sys.exit(not any(device.backend == "opencl" and not fault_of(device) for device in devices()))
' </dev/null
}

ensure_opencl() {
    opencl_works && return
    say "no OpenCL driver works here; installing PoCL, which runs OpenCL on the CPU"
    apt_install pocl-opencl-icd && opencl_works && return
    say "PoCL could not be set up. Install your GPU's OpenCL driver, or one of:
  Debian, Ubuntu   sudo apt-get install pocl-opencl-icd
  Fedora           sudo dnf install pocl
  Arch             sudo pacman -S pocl
If OCL_ICD_VENDORS is set, it must name the folder that holds the driver's .icd file."
    return 1
}
