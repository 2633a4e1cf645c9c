package dev.thaw.storage.safety.claims;

import dev.thaw.storage.replay.load.TopicContents;
import dev.thaw.storage.replay.settings.TableBinding;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** A topic's {@code table:} and {@code earlier-table:}, as far as they exist. */
public record ListedTables(Optional<ListedTable> source, Optional<ListedTable> earlier) {
  public static final ListedTables NONE = new ListedTables(Optional.empty(), Optional.empty());

  /** The tables of a topic, given the newest first, each as {@code loaded} finds it. */
  public static ListedTables of(
      List<TableBinding> tables, Function<TableBinding, Optional<TopicContents>> loaded) {
    IntFunction<Optional<ListedTable>> at =
        index ->
            tables.stream()
                .skip(index)
                .findFirst()
                .flatMap(
                    table ->
                        loaded.apply(table).map(contents -> ListedTable.of(table.id(), contents)));
    return new ListedTables(at.apply(0), at.apply(1));
  }

  /** The oldest first. */
  public List<ListedTable> all() {
    return Stream.concat(earlier.stream(), source.stream()).toList();
  }

  public boolean has(UUID table) {
    return all().stream().anyMatch(listed -> listed.uuid().equals(table));
  }
}
