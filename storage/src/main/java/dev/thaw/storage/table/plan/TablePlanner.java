package dev.thaw.storage.table.plan;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.offsets.FileOffsets;
import dev.thaw.storage.table.offsets.FileSurveys;
import dev.thaw.storage.table.offsets.ParallelReads;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;

/**
 * Makes the {@link TablePlan} of each of a table's snapshots, for one thread.
 *
 * <p>The manifest list says which manifests there are, and nothing else is believed about that. A
 * manifest never changes, so it is read once, cut into blocks and summarised. The summaries come
 * from the last plan, or after a start from the {@link PlanStore}. A load therefore reads the
 * manifest list and what is new, and a delete costs it nothing.
 */
public final class TablePlanner {
  /** A file weighs one, and one more for each sixteen partitions that its survey may list. */
  private static final int BLOCK_WEIGHT = 4096;

  private static final int UNKNOWN_PARTITIONS = 64;

  /** Reading a manifest costs about as much as reading this many of its entries. */
  private static final int MANIFEST_COST = 256;

  /** Less than this is as quick to read again as to store. */
  private static final int WORTH_STORING = 16 * MANIFEST_COST;

  private static final int FIRST_SURVEYS_FOR_ENDS = 64;
  private static final int LATER_SURVEYS_FOR_ENDS = 512;

  record Stored(Map<String, List<BlockSummary>> manifests) {}

  private final PlanResources resources;
  private final boolean isThorough;
  private String prefix = "";
  private Map<String, List<BlockSummary>> summaries = Map.of();
  private long unstoredCost;

  /** A thorough planner surveys every file of another writer's table, and fails if it cannot. */
  public TablePlanner(PlanResources resources, boolean isThorough) {
    this.resources = resources;
    this.isThorough = isThorough;
  }

  public TablePlan plan(Table table, TableLayout layout, boolean isArchive) {
    Snapshot snapshot = table.currentSnapshot();
    List<ManifestFile> manifests =
        snapshot == null ? List.of() : snapshot.dataManifests(table.io());
    BlockReader reader =
        new BlockReader(
            resources,
            table,
            layout,
            snapshot == null ? List.of() : snapshot.deleteManifests(table.io()));
    boolean isFirst = !reader.prefix.equals(prefix);
    if (isFirst) {
      prefix = reader.prefix;
      summaries =
          isArchive && cost(manifests) < WORTH_STORING
              ? Map.of()
              : resources
                  .store
                  .read(prefix + "manifests", Stored.class)
                  .map(Stored::manifests)
                  .orElse(Map.of());
    }
    List<FileBlock> blocks = blocks(reader, manifests);
    List<FileBlock> before = List.copyOf(blocks);
    try {
      if (!isArchive && isThorough) {
        blocks.replaceAll(block -> surveyed(reader, block));
      }
      TablePlan.Edges edges =
          isArchive
              ? TablePlan.Edges.NOT_NEEDED
              : new TableEdges(reader, blocks)
                  .find(isFirst ? FIRST_SURVEYS_FOR_ENDS : LATER_SURVEYS_FOR_ENDS);
      return new TablePlan(reader, blocks, edges);
    } finally {
      remember(manifests, blocks, surveysIn(blocks) != surveysIn(before));
    }
  }

  private List<FileBlock> blocks(BlockReader reader, List<ManifestFile> manifests) {
    Map<String, List<BlockSummary>> gone = new HashMap<>(summaries);
    manifests.forEach(manifest -> gone.remove(FileBlock.nameOf(manifest)));
    List<ManifestFile> unread =
        manifests.stream()
            .filter(manifest -> !summaries.containsKey(FileBlock.nameOf(manifest)))
            .toList();
    // What is new is likely to be read soon, unless it is most of a large table.
    boolean keepsFiles = unread.stream().mapToLong(TablePlanner::entries).sum() <= BLOCK_WEIGHT;
    Map<String, List<BlockSummary>> all = new ConcurrentHashMap<>(summaries);
    // If one manifest fails, the others need not be read again.
    summaries = all;
    ParallelReads.forEach(
        unread,
        resources.readers,
        manifest ->
            all.put(FileBlock.nameOf(manifest), summarise(reader, manifest, gone, keepsFiles)));
    unstoredCost += cost(unread);
    gone.forEach(
        (manifest, old) ->
            old.stream()
                .filter(summary -> summary.totals().toSurvey() > 0)
                .forEach(
                    summary ->
                        resources.store.deleteSoon(
                            reader.surveysName(FileBlock.name(manifest, summary)))));
    List<FileBlock> blocks = new ArrayList<>();
    for (ManifestFile manifest : manifests) {
      requireNonNull(all.get(FileBlock.nameOf(manifest)))
          .forEach(summary -> blocks.add(new FileBlock(manifest, summary)));
    }
    return blocks;
  }

  private List<BlockSummary> summarise(
      BlockReader reader,
      ManifestFile manifest,
      Map<String, List<BlockSummary>> gone,
      boolean keepsFiles) {
    List<BlockSummary> found = new ArrayList<>();
    List<IndexedFile> files = new ArrayList<>();
    AtomicLong weight = new AtomicLong();
    Runnable endBlock =
        () -> {
          int from = found.isEmpty() ? 0 : found.get(found.size() - 1).to();
          FileBlock block =
              inheriting(
                  reader,
                  new FileBlock(manifest, BlockSummary.of(from, files, FileOffsets::ofStatistics)),
                  files,
                  gone);
          found.add(block.summary());
          if (keepsFiles) {
            reader.keep(block, List.copyOf(files));
          }
          files.clear();
          weight.set(0);
        };
    reader.manifests.dataFiles(
        manifest,
        file -> {
          files.add(file);
          if (weight.addAndGet(weight(file)) >= BLOCK_WEIGHT) {
            endBlock.run();
          }
          return true;
        });
    if (!files.isEmpty()) {
      endBlock.run();
    }
    return found;
  }

  /** Writers merge their manifests, and a file's survey moves with it. */
  private static FileBlock inheriting(
      BlockReader reader,
      FileBlock block,
      List<IndexedFile> files,
      Map<String, List<BlockSummary>> gone) {
    ColumnBounds commits = block.summary().commits();
    List<String> earlier = new ArrayList<>();
    gone.forEach(
        (manifest, old) ->
            old.stream()
                .filter(summary -> summary.commits().overlaps(commits))
                .forEach(summary -> earlier.add(FileBlock.name(manifest, summary))));
    if (earlier.isEmpty()) {
      return block;
    }
    FileSurveys surveys = reader.surveys(block);
    earlier.forEach(name -> surveys.copyFrom(reader.surveys(name), files));
    reader.weighAgain(block, surveys);
    return new FileBlock(
        block.manifest(), BlockSummary.of(block.summary().from(), files, surveys::of));
  }

  private static FileBlock surveyed(BlockReader reader, FileBlock block) {
    BlockSummary.Totals totals = block.summary().totals();
    if (totals.surveyed() == totals.toSurvey()) {
      return block;
    }
    List<IndexedFile> files = reader.files(block);
    return new FileBlock(
        block.manifest(),
        BlockSummary.of(block.summary().from(), files, reader.require(block, files)::of));
  }

  private void remember(
      List<ManifestFile> manifests, List<FileBlock> blocks, boolean hasNewSurveys) {
    Map<String, List<BlockSummary>> current = new HashMap<>();
    manifests.forEach(manifest -> current.put(FileBlock.nameOf(manifest), new ArrayList<>()));
    blocks.forEach(
        block ->
            requireNonNull(current.get(FileBlock.nameOf(block.manifest()))).add(block.summary()));
    summaries = current;
    if (hasNewSurveys || unstoredCost >= WORTH_STORING) {
      unstoredCost = 0;
      resources.store.writeSoon(prefix + "manifests", () -> new Stored(current));
    }
  }

  private static long surveysIn(List<FileBlock> blocks) {
    return blocks.stream().mapToLong(block -> block.summary().totals().surveyed()).sum();
  }

  private static long weight(IndexedFile file) {
    RowBounds rows = RowBounds.of(file);
    return 1
        + (rows.namesItsPartitions()
                ? Math.max(0, rows.partitions().max() - rows.partitions().min())
                : UNKNOWN_PARTITIONS)
            / 16;
  }

  private static long cost(List<ManifestFile> manifests) {
    return manifests.stream().mapToLong(manifest -> MANIFEST_COST + entries(manifest)).sum();
  }

  private static long entries(ManifestFile manifest) {
    return (long) requireNonNullElse(manifest.addedFilesCount(), BLOCK_WEIGHT)
        + requireNonNullElse(manifest.existingFilesCount(), 0);
  }
}
