# shellcheck shell=bash
# Unpacks other OpenCL drivers into a cache folder, and changes nothing of the system. Source it.

source "$(dirname "${BASH_SOURCE[0]}")/../packages.sh"
stacks=$GEMMSMITH_DRIVERS

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# set_up_once NAME COMMAND... has the command fill an empty folder, its last argument, which then becomes $stacks/NAME.
set_up_once() {
  local name=$1 folder=$stacks/$1
  shift
  [[ -d $folder ]] && return
  [[ $(uname -m) == x86_64 ]] || fail "these drivers are set up for x86-64 only"
  mkdir -p "$stacks"
  (
    flock 9
    [[ -d $folder ]] && exit
    echo "Setting up $name in $stacks" >&2
    rm -rf "$folder.partial"
    mkdir "$folder.partial"
    "$@" "$folder.partial" >&2
    mv "$folder.partial" "$folder"
  ) 9>"$folder.lock"
}

debian_mirror() {
  local codename
  codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  if [[ -z ${DEBIAN_MIRROR:-} ]] && grep -qx ID=debian /etc/os-release; then
    # shellcheck disable=SC2016  # these are apt's variables
    DEBIAN_MIRROR=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $codename" | sed -n 1p)
  fi
  [[ -n ${DEBIAN_MIRROR:-} ]] || fail "apt names no mirror of Debian here; set DEBIAN_MIRROR to one"
  echo "$DEBIAN_MIRROR"
}

# set_up_apt ARCHITECTURE deb|deb-src FOLDER gives apt a state of its own there, for Debian 13 and its backports.
set_up_apt() {
  local architecture=$1 apt=$3 keyring=/usr/share/keyrings/debian-archive-keyring.gpg mirror
  [[ -f $keyring ]] || fail "Debian's packages cannot be verified without the package debian-archive-keyring"
  mirror=$(debian_mirror)
  mkdir -p "$apt"/{lists,archives}/partial "$apt/none"
  touch "$apt/status"
  printf "$2 [signed-by=$keyring] %s %s main\n" "$mirror" trixie "$mirror" trixie-backports >"$apt/sources.list"
  # The machine's proxies and credentials still apply, but not its hooks, which tidy the system's folders.
  cat >"$apt/apt.conf" <<END
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Architectures;
APT { Architecture "$architecture"; Architectures { "$architecture"; }; Install-Recommends false; Sandbox::User "$(id -un)"; };
APT::Default-Release "trixie-backports";
Acquire { Languages "none"; Retries 3; };
Dir { Cache "$apt"; State "$apt"; State::status "$apt/status"; };
Dir::Etc { sourcelist "$apt/sources.list"; sourceparts "$apt/none"; preferencesparts "$apt/none"; };
END
  apt-get -qq -c "$apt/apt.conf" update --error-on=any
}

# unpack_debian ARCHITECTURE 'PACKAGE...' FOLDER takes them with all that they need.
unpack_debian() {
  local root=$3 apt=$3/apt packages package
  read -ra packages <<<"$2"
  set_up_apt "$1" deb "$apt"
  apt-get -qq -c "$apt/apt.conf" install --yes --download-only "${packages[@]}" >/dev/null
  for package in "$apt"/archives/*.deb; do dpkg-deb --extract "$package" "$root"; done
  rm -r "$apt"
  [[ -e $root/lib ]] || ln -s usr/lib "$root/lib"
}

# unpack_debian_source PACKAGE FOLDER takes the sources as their makers released them.
unpack_debian_source() {
  local apt=$2/apt
  set_up_apt amd64 deb-src "$apt"
  (cd "$apt" && apt-get -qq -c "$apt/apt.conf" source --download-only "$1/trixie" >/dev/null)
  tar --extract --file "$apt"/*.orig.tar.* --strip-components=1 --directory "$2"
  rm -r "$apt"
}
