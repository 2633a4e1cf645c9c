package dev.thaw.storage.table.offsets;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.table.layout.TableLayout;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * Finds the records that a table has more than once. Not thread-safe.
 *
 * <p>Statistics can show that two files have no offset in common, but not that one file has each
 * offset once. Each file's offsets are therefore read, unless the caller knows them to be distinct,
 * and each {@link OverlapGroup} is searched on its own. The first pass ignores deletes, and finds
 * the offsets that were written more than once. If there are any, a second pass finds which of
 * their rows are left. A group's result is kept until its files or their deletes change.
 */
public final class RepeatFinder {
  /**
   * @param duplicated the offsets that were written more than once
   * @param basis the versions of the files that {@code repeats} was worked out from
   */
  private record Finding(
      OffsetSet duplicated,
      Set<List<String>> basis,
      Map<String, FileRepeats> repeats,
      long heapBytes) {}

  private final TableLayout layout;
  private final Executor readers;
  private final long maxBytes;
  private final Map<Set<String>, Finding> findings = new ConcurrentHashMap<>();

  /** {@code maxBytes} bounds the offset sets of one search, and those kept from all searches. */
  public RepeatFinder(TableLayout layout, Executor readers, long maxBytes) {
    this.layout = layout.positionsOnly();
    this.readers = readers;
    this.maxBytes = maxBytes;
  }

  /**
   * Returns the files that have repeats, by location. Blocks.
   *
   * @param distinct whether these files are known to have no offset twice among them
   */
  public Map<String, FileRepeats> find(
      Table table,
      TableOffsets tableOffsets,
      Map<String, CommittedFile> files,
      Predicate<Set<String>> distinct) {
    List<OverlapGroup> groups =
        OverlapGroup.of(tableOffsets).stream()
            .filter(group -> !distinct.test(group.files()))
            .toList();
    findings.keySet().retainAll(groups.stream().map(OverlapGroup::files).collect(toSet()));
    Search search = new Search(table, files);
    AtomicLong kept = new AtomicLong();
    ParallelReads.forEach(
        groups,
        readers,
        group -> {
          Finding finding = search.of(group, findings.remove(group.files()));
          search.limit(kept.addAndGet(finding.heapBytes));
          findings.put(group.files(), finding);
        });
    Map<String, FileRepeats> repeats = new HashMap<>();
    findings.values().forEach(finding -> repeats.putAll(finding.repeats));
    return repeats;
  }

  private final class Search {
    private final Table table;
    private final Map<String, CommittedFile> files;

    Search(Table table, Map<String, CommittedFile> files) {
      this.table = table;
      this.files = files;
    }

    Finding of(OverlapGroup group, @Nullable Finding earlier) {
      OffsetSet duplicated = earlier == null ? duplicated(group) : earlier.duplicated;
      Set<String> involved = group.reaching(duplicated);
      Set<List<String>> basis =
          involved.stream().map(location -> file(location).version()).collect(toSet());
      if (earlier != null && earlier.basis.equals(basis)) {
        return earlier;
      }
      Map<String, FileRepeats> repeats = repeats(group, involved, duplicated);
      long bytes = repeats.values().stream().mapToLong(FileRepeats::heapBytes).sum();
      return new Finding(duplicated, basis, repeats, duplicated.heapBytes() + bytes);
    }

    private OffsetSet duplicated(OverlapGroup group) {
      OffsetSet seen = new OffsetSet();
      OffsetSet duplicated = new OffsetSet();
      for (String location : group.files()) {
        FileOffsetSet offsets = offsets(CommittedFile.asWritten(file(location).newest().file()));
        duplicated.addAll(offsets.twice());
        duplicated.addAll(offsets.all().intersection(seen));
        seen.addAll(offsets.all());
        limit(seen.compress() + duplicated.compress());
      }
      return duplicated;
    }

    private Map<String, FileRepeats> repeats(
        OverlapGroup group, Set<String> involved, OffsetSet duplicated) {
      Map<String, OffsetSet> left = new HashMap<>();
      Map<String, FileRepeats> repeats = new HashMap<>();
      long bytes = 0;
      for (String location : involved) {
        FileOffsetSet offsets = offsets(file(location)).within(duplicated);
        bytes += offsets.heapBytes();
        limit(bytes);
        left.put(location, offsets.all());
        repeats.put(location, new FileRepeats(new OffsetSet(), offsets.twice()));
      }
      for (int partition : group.byPartition().keySet()) {
        OffsetSet served = new OffsetSet();
        for (String location : group.inOrderOfReplay(partition)) {
          if (involved.contains(location)) {
            OffsetSet own = requireNonNull(left.get(location)).of(partition);
            requireNonNull(repeats.get(location)).elsewhere().addAll(own.intersection(served));
            served.addAll(own);
          }
        }
      }
      repeats.values().removeIf(FileRepeats.NONE::equals);
      return repeats;
    }

    private FileOffsetSet offsets(CommittedFile file) {
      return FileOffsetSet.of(table, layout, file, this::limit);
    }

    private CommittedFile file(String location) {
      return requireNonNull(files.get(location));
    }

    void limit(long bytes) {
      if (bytes > maxBytes) {
        throw new UnusableTableException(
            "the offsets in table %s are too scattered to be checked for repeats in %d KiB of memory. Rewrite its files sorted by partition and offset, give Thaw a larger heap, or query coldset"
                .formatted(table.name(), maxBytes >> 10));
      }
    }
  }
}
