package dev.thaw.storage.safety.claims;

import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/** A topic's {@code table:} and {@code earlier-table:}, as far as they exist. */
public record ConfiguredTables(
    Optional<ConfiguredTable> current, Optional<ConfiguredTable> earlier) {
  public static final ConfiguredTables NONE =
      new ConfiguredTables(Optional.empty(), Optional.empty());

  /** Returns the earlier table first. */
  public List<ConfiguredTable> all() {
    return Stream.concat(earlier.stream(), current.stream()).toList();
  }

  public boolean has(UUID table) {
    return all().stream().anyMatch(one -> one.uuid().equals(table));
  }
}
