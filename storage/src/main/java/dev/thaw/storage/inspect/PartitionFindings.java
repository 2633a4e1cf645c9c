package dev.thaw.storage.inspect;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The faults of one partition. Offsets with the same fault are counted, and a few are named. */
final class PartitionFindings {
  private static final int MAX_NAMED = 5;

  private static final class Offsets {
    final List<Long> first = new ArrayList<>();
    long count;

    @Override
    public String toString() {
      String named = first.stream().map(String::valueOf).collect(joining(", "));
      String more =
          count > MAX_NAMED ? String.format(Locale.ROOT, " and %,d more", count - MAX_NAMED) : "";
      return (count == 1 ? "offset " : "offsets ") + named + more;
    }
  }

  final int partition;
  private final List<String> lines = new ArrayList<>();
  private final Map<String, Offsets> byFault = new LinkedHashMap<>();

  PartitionFindings(int partition) {
    this.partition = partition;
  }

  void add(String line) {
    lines.add(line);
  }

  void add(String fault, long offset) {
    Offsets offsets = byFault.computeIfAbsent(fault, key -> new Offsets());
    if (offsets.count++ < MAX_NAMED) {
      offsets.first.add(offset);
    }
  }

  List<String> lines() {
    List<String> all = new ArrayList<>(lines);
    byFault.forEach((fault, offsets) -> all.add(fault + ": " + offsets));
    return all.stream().map(line -> "partition " + partition + ": " + line).toList();
  }
}
