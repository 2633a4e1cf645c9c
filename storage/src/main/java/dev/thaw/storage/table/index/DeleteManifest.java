package dev.thaw.storage.table.index;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.iceberg.util.PartitionMap;

/**
 * The delete files of one manifest, by what they apply to. The rules are those of "Scan Planning"
 * in Iceberg's specification. Iceberg's own index is not public, and its planner reads every data
 * manifest. Only {@link ManifestScanner} changes an instance, before it is shared.
 */
public final class DeleteManifest {
  private static final int FILE_BYTES = 900;

  private final Map<Integer, PartitionSpec> specs;

  private final Map<String, List<DeleteFile>> byDataFile = new HashMap<>();
  private final PartitionMap<List<DeleteFile>> byPartition;
  private final List<DeleteFile> global = new ArrayList<>();
  private long count;
  private boolean hasEqualityDeletes;

  DeleteManifest(Map<Integer, PartitionSpec> specs) {
    this.specs = specs;

    this.byPartition = PartitionMap.create(specs);
  }

  /** Without the file's {@code statistics}, no equality delete is ruled out by its values. */
  public static List<DeleteFile> applyingTo(
      IndexedFile file, Collection<DeleteManifest> manifests, Optional<FileStatistics> statistics) {
    List<DeleteFile> found = new ArrayList<>();
    manifests.forEach(manifest -> manifest.collect(file, found));
    statistics.ifPresent(
        known -> found.removeIf(delete -> isEquality(delete) && !known.mayMatch(delete)));
    if (found.stream().anyMatch(ContentFileUtil::isDV)) {
      // A deletion vector has all of its file's earlier position deletes.
      found.removeIf(delete -> !isEquality(delete) && !ContentFileUtil.isDV(delete));
    }
    return found;
  }

  public Stream<DeleteFile> files() {
    return Stream.of(byDataFile.values(), byPartition.values(), List.of(global))
        .flatMap(Collection::stream)
        .flatMap(List::stream);
  }

  public long heapBytes() {
    return FILE_BYTES * (count + 1);
  }

  public boolean hasEqualityDeletes() {
    return hasEqualityDeletes;
  }

  void add(DeleteFile entry) {
    DeleteFile file =
        entry.copyWithStats(
            isEquality(entry)
                ? Set.copyOf(entry.equalityFieldIds())
                : Set.of(MetadataColumns.DELETE_FILE_PATH.fieldId()));
    String dataFile = ContentFileUtil.referencedDataFileLocation(file);
    count++;
    hasEqualityDeletes |= isEquality(file);
    if (dataFile != null) {
      byDataFile.computeIfAbsent(dataFile, key -> new ArrayList<>(1)).add(file);
    } else if (isEquality(file) && requireNonNull(specs.get(file.specId())).isUnpartitioned()) {
      global.add(file);
    } else {
      byPartition.computeIfAbsent(file.specId(), file.partition(), ArrayList::new).add(file);
    }
  }

  private void collect(IndexedFile file, List<DeleteFile> found) {
    DataFile data = file.file();
    long sequence = requireNonNullElse(data.dataSequenceNumber(), 0L);
    List<DeleteFile> ofPartition =
        requireNonNullElse(byPartition.get(data.specId(), data.partition()), List.of());
    for (List<DeleteFile> candidates :
        List.of(byDataFile.getOrDefault(data.location(), List.of()), ofPartition, global)) {
      for (DeleteFile delete : candidates) {
        if (isEquality(delete)
            ? sequence < delete.dataSequenceNumber()
            : sequence <= delete.dataSequenceNumber()) {
          found.add(delete);
        }
      }
    }
  }

  private static boolean isEquality(DeleteFile file) {
    return file.content() == FileContent.EQUALITY_DELETES;
  }
}
