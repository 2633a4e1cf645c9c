package dev.thaw.storage.table.retype;

import dev.thaw.codec.columns.table.ColumnChanges;
import dev.thaw.codec.columns.table.ColumnReplacement;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.FileNames;
import dev.thaw.storage.table.parquet.FileColumns;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;

/** Finds the files that lack a {@link ColumnReplacement} and delay its renaming. For one thread. */
public final class UnfilledFiles {
  /** A few seconds of work, which may hold up archiving or a query. */
  private static final long CHEAP_BYTES = 64 << 20;

  private static final int CHEAP_FILES = 2000;

  /** By location, the replacements whose old or new columns a file has. */
  private final Map<String, List<ColumnReplacement>> concerned = new HashMap<>();

  private List<ColumnReplacement> pending = List.of();

  /** Picks up the table's last refresh, and says whether any column waits for its name. */
  public boolean reload(Table table) {
    List<ColumnReplacement> now =
        ColumnChanges.of(((HasTableOperations) table).operations().current()).pending();
    if (!now.equals(pending)) {
      pending = now;
      concerned.clear();
    }
    return !pending.isEmpty();
  }

  /** May read the file's footer. */
  public boolean isUnfilled(Table table, IndexedFile file) {
    return !lacking(table, file).isEmpty();
  }

  /** The unfilled ones among the files, unless filling them would take long. */
  public Optional<List<IndexedFile>> ifCheap(Table table, List<IndexedFile> files) {
    List<IndexedFile> unmarked = files.stream().filter(file -> !unmarked(file).isEmpty()).toList();
    if (unmarked.size() > CHEAP_FILES) {
      return Optional.empty();
    }
    List<IndexedFile> unfilled = new ArrayList<>();
    long bytes = 0;
    for (int i = 0; i < unmarked.size() && bytes <= CHEAP_BYTES; i++) {
      if (isUnfilled(table, unmarked.get(i))) {
        unfilled.add(unmarked.get(i));
        bytes += unmarked.get(i).file().fileSizeInBytes();
      }
    }
    return bytes <= CHEAP_BYTES ? Optional.of(unfilled) : Optional.empty();
  }

  /** The replacements that none of the files lacks. */
  public List<ColumnReplacement> filled(Table table, List<IndexedFile> files) {
    List<ColumnReplacement> filled = new ArrayList<>(pending);
    for (int i = 0; i < files.size() && !filled.isEmpty(); i++) {
      filled.removeAll(lacking(table, files.get(i)));
    }
    return filled;
  }

  private List<ColumnReplacement> unmarked(IndexedFile file) {
    int filledThrough = FileNames.filledThrough(file.file().location());
    return pending.stream().filter(replacement -> replacement.column() > filledThrough).toList();
  }

  /** A file from before its field appeared needs nothing, which spares most of a long history. */
  private List<ColumnReplacement> lacking(Table table, IndexedFile file) {
    List<ColumnReplacement> unmarked = unmarked(file);
    if (unmarked.isEmpty() || FileNames.of(table).numberOf(file.file().location()).isEmpty()) {
      return unmarked;
    }
    return concerned.computeIfAbsent(
        file.file().location(),
        location -> {
          Set<Integer> ids = FileColumns.ids(table.io(), file.file());
          return unmarked.stream()
              .filter(
                  replacement ->
                      ids.contains(replacement.column())
                          || !Collections.disjoint(ids, replacement.replaces()))
              .toList();
        });
  }
}
