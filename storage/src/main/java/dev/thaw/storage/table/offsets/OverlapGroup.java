package dev.thaw.storage.table.offsets;

import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.table.index.PartitionFile;
import java.util.ArrayList;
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
record OverlapGroup(Set<String> files, Map<Integer, List<PartitionFile>> byPartition) {
  static List<OverlapGroup> of(TableOffsets table) {
    Map<String, String> links = new HashMap<>();
    for (List<PartitionFile> files : table.byPartition().values()) {
      PartitionFile furthest = null;
      for (PartitionFile file :
          files.stream().sorted(Comparator.comparingLong(each -> each.offsets().min())).toList()) {
        if (furthest != null && file.offsets().overlaps(furthest.offsets())) {
          links.put(root(links, location(file)), root(links, location(furthest)));
        }
        if (furthest == null || file.offsets().max() > furthest.offsets().max()) {
          furthest = file;
        }
      }
    }
    Map<String, OverlapGroup> groups = new HashMap<>();
    for (int partition : table.byPartition().keySet()) {
      for (PartitionFile file : table.of(partition)) {
        OverlapGroup group =
            groups.computeIfAbsent(
                root(links, location(file)),
                root -> new OverlapGroup(new TreeSet<>(), new HashMap<>()));
        group.files.add(location(file));
        group.byPartition.computeIfAbsent(partition, key -> new ArrayList<>()).add(file);
      }
    }
    return List.copyOf(groups.values());
  }

  /** Returns the files that may have some of these offsets. */
  Set<String> reaching(OffsetSet offsets) {
    return byPartition.keySet().stream()
        .flatMap(key -> of(key).stream().filter(file -> offsets.hasAny(key, file.offsets())))
        .map(OverlapGroup::location)
        .collect(toSet());
  }

  /** Orders a partition's files so that replay serves an offset from the first that has it. */
  List<String> inOrderOfReplay(int partition) {
    return of(partition).stream()
        .sorted(PartitionFile.LATER_WINS.reversed())
        .map(OverlapGroup::location)
        .distinct()
        .toList();
  }

  private List<PartitionFile> of(int partition) {
    return byPartition.getOrDefault(partition, List.of());
  }

  /** Returns the file that represents all the files linked to this one. */
  private static String root(Map<String, String> links, String file) {
    String root = file;
    for (String up = links.get(root); up != null && !up.equals(root); up = links.get(root)) {
      // Skipping a step keeps the next look-up short.
      links.put(root, links.getOrDefault(up, up));
      root = up;
    }
    return root;
  }

  private static String location(PartitionFile file) {
    return file.file().location();
  }
}
