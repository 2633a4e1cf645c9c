package dev.thaw.storage.replay.tabletopic.sidecar;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.util.LocationUtil;

/**
 * A ledger's sidecars, as of one of its entries. Each name begins with the generation of the entry
 * that its writer set out to replace. Such a commit fails once the ledger has moved on, so an older
 * sidecar that the entry does not name will never be named again. It is thread-safe, and blocks.
 */
public final class SidecarFolder {
  private static final Pattern NAME = Pattern.compile("(\\d{1,18})-\\p{XDigit}{16}\\.[a-z]+");

  private record Place(FileIO io, String prefix) {}

  private final Optional<Place> place;
  private final long generation;
  private final boolean mayWrite;

  /** What a command that only looks would have stored. */
  private final Map<String, File> drafts = new ConcurrentHashMap<>();

  /** {@code ledger} is absent only if it is yet to be created, and {@code mayWrite} is false. */
  public SidecarFolder(Optional<Table> ledger, long generation, boolean mayWrite) {
    // Spark's removal of orphan files leaves a folder alone if its name begins with an underscore.
    this.place =
        ledger.map(
            table ->
                new Place(
                    table.io(),
                    "%s/_rows/%s/"
                        .formatted(
                            LocationUtil.stripTrailingSlash(table.location()), table.uuid())));
    this.generation = generation;
    this.mayWrite = mayWrite;
  }

  public long generation() {
    return generation;
  }

  public boolean mayWrite() {
    return mayWrite;
  }

  /** Returns the first part of a name that no other sidecar has. */
  public String newId() {
    return "%d-%016x".formatted(generation, ThreadLocalRandom.current().nextLong());
  }

  /** Returns the sidecars' lengths by name. Storage that cannot be listed gives none. */
  public Map<String, Long> list() {
    Map<String, Long> lengths = new HashMap<>();
    if (place.isPresent() && place.get().io instanceof SupportsPrefixOperations storage) {
      for (FileInfo file : storage.listPrefix(place.get().prefix)) {
        lengths.put(file.location().substring(file.location().lastIndexOf('/') + 1), file.size());
      }
    }
    return lengths;
  }

  /** Deletes the sidecars of earlier generations, other than those that this one's entry names. */
  public void deleteAllBut(Set<String> ids) {
    for (String name : list().keySet()) {
      Matcher parts = NAME.matcher(name);
      if (parts.matches()
          && Long.parseLong(parts.group(1)) < generation
          && !ids.contains(name.substring(0, name.indexOf('.')))) {
        place.orElseThrow().io.deleteFile(location(name));
      }
    }
  }

  /** Returns 0 for a sidecar that is missing. */
  public long length(String name) {
    return find(name).map(InputFile::getLength).orElse(0L);
  }

  Optional<InputFile> find(String name) {
    return Optional.ofNullable(drafts.get(name))
        .map(org.apache.iceberg.Files::localInput)
        .or(() -> place.map(stored -> stored.io.newInputFile(location(name))))
        .filter(InputFile::exists);
  }

  OutputStream create(String name) throws IOException {
    if (mayWrite) {
      return place.orElseThrow().io.newOutputFile(location(name)).createOrOverwrite();
    }
    File draft = Files.createTempFile("thaw-", "-" + name).toFile();
    draft.deleteOnExit();
    drafts.put(name, draft);
    return Files.newOutputStream(draft.toPath());
  }

  String location(String name) {
    return place.map(Place::prefix).orElse("") + name;
  }
}
