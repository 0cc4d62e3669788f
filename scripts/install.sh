# Installs what is missing on Debian or Ubuntu. The other scripts source this file.
# shellcheck shell=bash

# Runs a command as root, through sudo unless this shell is root's.
as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

is_installed() {
    [ "$(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | sort -u)" = installed ]
}

is_available() {
    LC_ALL=C apt-cache policy "$1" | grep 'Candidate: [0-9]' >/dev/null
}

update_package_lists() {
    [ -n "${lists_are_current:-}" ] || as_root apt-get update -q >&2
    lists_are_current=yes
}

install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This is neither Debian nor Ubuntu, so these must already be installed: $*" >&2
        return
    fi
    local package missing=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    update_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "${missing[@]}" >&2
}

# Whether the Rust on the PATH is at least the workspace's `rust-version`.
has_rust() {
    local least found
    least=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    found=$(cargo --version 2>/dev/null | cut -d' ' -f2) && printf '%s\n' "$least" "$found" | sort --check=quiet -V
}

install_rust() {
    has_rust || export PATH="${CARGO_HOME:-$HOME/.cargo}/bin:$PATH"
    if has_rust; then
        return
    elif command -v rustup >/dev/null; then
        rustup toolchain install stable >&2
    else
        install_packages ca-certificates curl
        curl --proto '=https' --tlsv1.2 -fsS https://sh.rustup.rs | sh -s -- -y >&2
    fi
    # For this run only: the user's default toolchain stays as it is.
    export RUSTUP_TOOLCHAIN=stable
    hash -r
}

# Puts the library of scripts/z3.txt where the loader finds it. Its name holds its version, so other programs keep their
# Z3. oracle/smt/build.rs follows the link.
fetch_z3() (
    library=$1
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    python3 -m pip --version >/dev/null 2>&1 || install_packages python3-pip
    python3 -m pip download --quiet --disable-pip-version-check --only-binary :all: --requirement scripts/z3.txt \
        --dest "$work" >&2 &&
        python3 -m zipfile --extract "$work"/*.whl "$work" &&
        as_root install -D --mode 644 "$work/z3/lib/${library##*/}" "$library" &&
        as_root ldconfig &&
        as_root install -d /usr/local/lib/thimble &&
        as_root ln -sf "$library" /usr/local/lib/thimble/libz3.so
)

# The system's Z3, and a current one if that is older than the z3 crate supports.
install_z3() {
    install_packages pkg-config libz3-dev
    if [ "$(uname)" != Linux ] || [ -n "${Z3_LIBRARY_PATH_OVERRIDE:-}" ] || pkg-config --atleast-version=4.13.3 z3; then
        return
    fi
    local library
    library=/usr/local/lib/libz3.so.$(sed -n 's/^z3-solver==\([0-9]*\.[0-9]*\).*/\1/p' scripts/z3.txt)
    if [ /usr/local/lib/thimble/libz3.so -ef "$library" ]; then
        return
    elif fetch_z3 "$library"; then
        # Cargo cannot watch for a file that is not there yet.
        touch oracle/smt/build.rs
    else
        echo "A current Z3 could not be installed, so the build uses the system's." >&2
    fi
}

# What building Thimble needs.
install_build_tools() {
    install_packages build-essential
    install_z3
    install_rust
}

# Sets THIMBLE to a development build, unless it names a binary already.
build_thimble() {
    [ -z "${THIMBLE:-}" ] || return 0
    install_build_tools
    cargo build --quiet
    export THIMBLE=$PWD/target/debug/thimble
}

add_llvm_repository() {
    local release key=/usr/share/keyrings/apt.llvm.org.asc
    # shellcheck source=/dev/null
    release=$(. /etc/os-release && echo "${UBUNTU_CODENAME:-$VERSION_CODENAME}")
    install_packages ca-certificates curl
    curl -fsS https://apt.llvm.org/llvm-snapshot.gpg.key | as_root tee "$key" >/dev/null
    echo "deb [signed-by=$key] https://apt.llvm.org/$release/ llvm-toolchain-$release-22 main" |
        as_root tee /etc/apt/sources.list.d/llvm-22.list >/dev/null
    lists_are_current=
}

# The referees of the tests: LLVM 22 with its sanitizers, from the distribution if it has it, a second solver, and
# Graphviz.
install_referees() {
    if command -v apt-get >/dev/null && ! { is_installed llvm-22 && is_installed clang-22; }; then
        update_package_lists
        is_available clang-22 || add_llvm_repository
    fi
    install_packages clang-22 libclang-rt-22-dev llvm-22 llvm-22-runtime llvm-22-dev cvc5 graphviz make python3
}
