# shellcheck shell=bash
# Becomes the JVM, for the release's launcher and the checkout's.
#
# Loading classes is much of a short command's cost, so the JVM maps them from an archive in the user's cache.
# A short command notes the classes that it loads. If the archive lacks many of them, a later start makes a new one.
# Every file appears by a rename, and the JVM ignores an archive that does not fit it, so a race can only cost time.

# run_java COMMAND JARS MAIN_CLASS ARGUMENT...   The caller sets $java, and may put JVM options in $flags.
run_java() {
  local command=$1 jars=$2 main=$3 kind=short
  shift 3
  # Otherwise Netty starts up the flight recorder's machinery, for events that nobody asked for.
  flags+=(-Dio.netty.jfr.enabled=false)
  case $command in
    # These do too little to repay the optimising compiler.
    status | doctor | forget) flags+=(-XX:TieredStopAtLevel=1) ;;
    # Most queries are over before that compiler pays, so it gets only code that runs for many rows.
    sql)
      flags+=(-XX:Tier4InvocationThreshold=200000 -XX:Tier4MinInvocationThreshold=50000
        -XX:Tier4CompileThreshold=400000 -XX:Tier4BackEdgeThreshold=2000000)
      ;;
    verify | retype | undrop | hole) ;;
    archive) [[ " $* " == *" --once "* ]] || kind=long ;;
    *) kind=long ;;
  esac
  share_classes "$kind" "$jars" 2>/dev/null || true
  # shellcheck disable=SC2086,SC2154 # JAVA_OPTS is a list of words, and the caller sets $java.
  exec "$java" ${flags[@]+"${flags[@]}"} ${JAVA_OPTS:-} -cp "$jars${THAW_CLASSPATH:+:$THAW_CLASSPATH}" "$main" "$@"
}

# Adds to $flags. A long command only uses what the short ones have made.
share_classes() {
  local kind=$1 jars=$2 cache=${XDG_CACHE_HOME:-${HOME:+$HOME/.cache}} key folder
  [[ ! "${JAVA_OPTS:-} ${JAVA_TOOL_OPTIONS:-} ${JDK_JAVA_OPTIONS:-}" =~ Xshare|Archive|AOT|ClassList ]] || return
  [[ $cache == /* ]] && key=$(fingerprint "$jars") || return
  folder=$cache/thaw/classes-$key
  if [ "$kind" = short ] && [ ! -d "$folder" ]; then
    # Under sudo, the home may be another user's.
    [ -O "$cache" ] || { [ ! -e "$cache" ] && [ -O "${cache%/*}" ]; } || return
    (umask 077 && mkdir -p "$folder") || return
  fi
  folder=$(cd -P "$folder" && pwd) && is_private "$folder" || return
  # The JVM takes a colon for a separator, and a percent sign for a pattern.
  [[ $folder != *[:%]* ]] || return

  # Without this, the JVM would print to standard output why it ignores an archive. The JVM reads these two variables
  # before the command line, where this option would cancel the logging that they ask for.
  [[ "${JAVA_TOOL_OPTIONS:-} ${JDK_JAVA_OPTIONS:-}" =~ -Xlog|-verbose|PrintGC ]] || flags+=(-Xlog:disable)
  if [ "$kind" = short ] && [ -O "$folder" ] && [ -w "$folder" ]; then
    refresh_archive "$folder" "$jars" </dev/null >/dev/null
    : >"$folder/loaded.$$" && flags+=("-XX:DumpLoadedClassList=$folder/loaded.$$")
  fi
  [ ! -f "$folder/archive" ] || flags+=("-XX:SharedArchiveFile=$folder/archive")
}

# Prints a number that changes with the JDK and the jars. Fails for a JVM that has no such archives.
fingerprint() {
  local program target files
  program=$(command -v "$java")
  while [ -L "$program" ]; do
    target=$(readlink "$program")
    [[ $target == /* ]] && program=$target || program=${program%/*}/$target
  done
  target=$(cd -P "${program%/*}/../lib" && pwd) && [ -f "$target/classlist" ] || return
  IFS=: read -ra files <<<"$1"
  files+=("$target/modules")
  # The first is GNU's stat, and the second BSD's.
  { stat -L -c '%n %s %Y' "${files[@]}" || stat -L -f '%N %z %m' "${files[@]}"; } | cksum | tr ' ' -
}

# An archive is code, so no other user may be able to replace it. In a sticky folder such as /tmp, none can.
is_private() {
  local path=$1 above=() own=("$1") unsafe
  [ ! -e "$1/archive" ] || own+=("$1/archive")
  while [ -n "$path" ]; do
    path=${path%/*}
    above+=("${path:-/}")
  done
  unsafe=$(
    find "${own[@]}" "${above[@]}" -prune ! -user "$EUID" ! -user 0 &&
      find "${own[@]}" -prune \( -perm -020 -o -perm -002 \) &&
      find "${above[@]}" -prune \( -perm -020 -o -perm -002 \) ! -perm -1000
  ) && [ -z "$unsafe" ]
}

# Makes a new archive in the background, if the commands that have ended loaded many classes that are new.
refresh_archive() {
  local folder=$1 jars=$2 file ended=()
  for file in "$folder"/making.*; do
    if [ -e "$file" ]; then
      # A service manager kills the background with the command, and would do so every time.
      if ! kill -0 "$(<"$file")" && rm "$file"; then make_archive "$folder" "$jars"; fi
      return
    fi
  done
  for file in "$folder"/loaded.*; do
    [ ! -e "$file" ] || { [ "${file##*.}" != $$ ] && kill -0 "${file##*.}"; } || ended+=("$file")
  done
  [ ${#ended[@]} != 0 ] && touch "$folder/classes" || return
  # Ids differ from run to run, and only the JVM's own loaders can do without them.
  awk '/^#|^@cp| source: / { next } { sub(/ id: [0-9]+$/, "") } !seen[$0]++' "$folder/classes" "${ended[@]}" >"$folder/classes.$$"
  if (($(wc -l <"$folder/classes.$$") > $(wc -l <"$folder/classes") + 200)); then
    mv "$folder/classes.$$" "$folder/classes"
    (
      { make_archive "$folder" "$jars" || true; rm -f "$folder/making.$$"; } &
      echo $! >"$folder/making.$$"
    )
  fi
  rm -f "$folder/classes.$$" "${ended[@]}"
}

make_archive() (
  local folder=$1 other newer count draft
  umask 077
  unset JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS
  # An archive is large, so only the four folders that were used last stay.
  for other in "${folder%/*}"/classes-*; do
    count=0
    for newer in "${folder%/*}"/classes-*; do
      [ ! "$newer" -nt "$other" ] || count=$((count + 1))
    done
    ((count < 4)) || rm -rf "$other"
  done
  rm -f "$folder"/draft.*
  draft=$(mktemp "$folder/draft.XXXXXX") || return
  "$java" -Xshare:dump -XX:SharedClassListFile="$folder/classes" -XX:SharedArchiveFile="$draft" \
    -XX:ErrorFile="$folder/draft.log" -cp "$2" && sync "$draft" && mv -f "$draft" "$folder/archive"
  rm -f "$draft"
)
