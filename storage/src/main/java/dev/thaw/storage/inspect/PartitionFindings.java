package dev.thaw.storage.inspect;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What is wrong in one partition. Offsets with the same fault are counted, and the first few named.
 */
final class PartitionFindings {
  private static final int MAX_NAMED = 5;

  private static final class Offsets {
    final List<Long> first = new ArrayList<>();
    long count;
  }

  private final int partition;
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
    Stream<String> counted =
        byFault.entrySet().stream()
            .map(
                entry -> {
                  Offsets offsets = entry.getValue();
                  String named = offsets.first.stream().map(String::valueOf).collect(joining(", "));
                  return String.format(
                      Locale.ROOT,
                      "%s: %s%s",
                      entry.getKey(),
                      offsets.count == 1 ? "offset " + named : "offsets " + named,
                      offsets.count > MAX_NAMED
                          ? String.format(Locale.ROOT, " and %,d more", offsets.count - MAX_NAMED)
                          : "");
                });
    return Stream.concat(lines.stream(), counted)
        .map(line -> "partition " + partition + ": " + line)
        .toList();
  }
}
