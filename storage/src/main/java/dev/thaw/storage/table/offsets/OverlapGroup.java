package dev.thaw.storage.table.offsets;

import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.table.index.OverlapPartitioner;
import dev.thaw.storage.table.index.PartitionFile;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Files that are linked by overlapping offsets, in any partition. No file outside the group can
 * have a record that one of them has. Most groups are a single file.
 */
record OverlapGroup(Set<String> files, Map<Integer, List<PartitionFile>> parts) {
  static List<OverlapGroup> of(TableOffsets surveyed) {
    Map<String, String> links = new HashMap<>();
    for (List<PartitionFile> parts : surveyed.parts().values()) {
      PartitionFile furthest = null;
      for (PartitionFile part :
          parts.stream().sorted(Comparator.comparingLong(each -> each.offsets().min())).toList()) {
        if (furthest != null && part.offsets().overlaps(furthest.offsets())) {
          links.put(root(links, location(part)), root(links, location(furthest)));
        }
        if (furthest == null || part.offsets().max() > furthest.offsets().max()) {
          furthest = part;
        }
      }
    }
    Map<String, OverlapGroup> groups = new HashMap<>();
    surveyed
        .parts()
        .forEach(
            (partition, parts) -> {
              for (PartitionFile part : parts) {
                OverlapGroup group =
                    groups.computeIfAbsent(
                        root(links, location(part)),
                        root -> new OverlapGroup(new TreeSet<>(), new HashMap<>()));
                group.files.add(location(part));
                group.parts.computeIfAbsent(partition, key -> new ArrayList<>()).add(part);
              }
            });
    return List.copyOf(groups.values());
  }

  /** The files that may have some of these offsets. */
  Set<String> reaching(OffsetSet offsets) {
    return parts.entrySet().stream()
        .flatMap(
            entry ->
                entry.getValue().stream()
                    .filter(part -> offsets.hasAny(entry.getKey(), part.offsets())))
        .map(OverlapGroup::location)
        .collect(toSet());
  }

  /**
   * A partition's files, such that replay serves an offset from the first that has it. Replay reads
   * files that lie side by side from the last to the first, and those of a tile from the first on.
   */
  List<String> inOrderOfReplay(int partition) {
    OverlapPartitioner tiling = OverlapPartitioner.of(parts.getOrDefault(partition, List.of()));
    List<PartitionFile> order = new ArrayList<>(tiling.apart());
    Collections.reverse(order);
    tiling.tiles().forEach(tile -> order.addAll(tile.files()));
    return order.stream().map(OverlapGroup::location).distinct().toList();
  }

  /** The file that stands for all that are linked to this one. */
  private static String root(Map<String, String> links, String file) {
    String root = file;
    for (String up = links.get(root); up != null && !up.equals(root); up = links.get(root)) {
      // Skipping a step keeps the next look-up short.
      links.put(root, links.getOrDefault(up, up));
      root = up;
    }
    return root;
  }

  private static String location(PartitionFile part) {
    return part.file().file().location();
  }
}
