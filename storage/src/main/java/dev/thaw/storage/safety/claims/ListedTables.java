package dev.thaw.storage.safety.claims;

import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/** A topic's {@code table:} and {@code earlier-table:}, as far as they exist. */
public record ListedTables(Optional<ListedTable> source, Optional<ListedTable> earlier) {
  public static final ListedTables NONE = new ListedTables(Optional.empty(), Optional.empty());

  /** Returns the earlier table first. */
  public List<ListedTable> all() {
    return Stream.concat(earlier.stream(), source.stream()).toList();
  }

  public boolean has(UUID table) {
    return all().stream().anyMatch(one -> one.uuid().equals(table));
  }
}
